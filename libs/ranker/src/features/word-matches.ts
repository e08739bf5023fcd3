import type { FieldMatches, Matches } from '@tandem/contracts';
import { mean, sum } from '@tandem/lists';

/** Two words are near within this many words of each other. */
const NEAR = 4;

/** Sets of the query's words, as bits. A pair or triple is marked at its last word. */
interface Found {
  length: number;
  counts: number[];
  words: number;
  pairs: number;
  triples: number;
  near: number;
  longest: number;
}

/** `follows[w]` has a bit for each word that comes just before `w` somewhere in the query. */
function scan(fields: readonly FieldMatches[], follows: readonly number[]): Found {
  const found = { length: 0, counts: follows.map(() => 0), words: 0, pairs: 0, triples: 0, near: 0, longest: 0 };
  for (const { length, places, words } of fields) {
    found.length += length;
    for (let i = 0, run = 0; i < places.length; i++) {
      const word = words[i];
      found.counts[word]++;
      found.words |= 1 << word;
      run = i > 0 && places[i - 1] === places[i] - 1 && follows[word] & (1 << words[i - 1]) ? run + 1 : 1;
      if (run > 1) found.pairs |= 1 << word;
      if (run > 2) found.triples |= 1 << word;
      if (run > found.longest) found.longest = run;
      for (let j = i - 1; j >= 0 && places[i] - places[j] <= NEAR; j--) {
        if (follows[word] & (1 << words[j])) found.near |= 1 << word;
        if (follows[words[j]] & (1 << word)) found.near |= 1 << words[j];
      }
    }
  }
  return found;
}

/** The total weight of a set of the query's words. */
export function weightOf(set: number, weights: readonly number[]): number {
  let total = 0;
  for (; set !== 0; set &= set - 1) total += weights[31 - Math.clz32(set & -set)];
  return total;
}

export function wordsBefore({ places, words }: FieldMatches, end: number): number {
  let set = 0;
  for (let i = 0; i < places.length && places[i] < end; i++) set |= 1 << words[i];
  return set;
}

const inWindow = new Int32Array(32);

/** The greatest weight of different query words within `reach` words of each other. */
export function bestWindow(fields: readonly FieldMatches[], weights: readonly number[], reach: number): number {
  let best = 0;
  for (const { places, words } of fields) {
    if (places.length === 0) continue;
    inWindow.fill(0);
    for (let last = 0, first = 0, weight = 0; last < places.length; last++) {
      if (inWindow[words[last]]++ === 0) weight += weights[words[last]];
      for (; places[last] - places[first] >= reach; first++) {
        if (--inWindow[words[first]] === 0) weight -= weights[words[first]];
      }
      if (weight > best) best = weight;
    }
  }
  return best;
}

function shares(weights: number[]): number[] {
  const total = sum(weights) || 1;
  return weights.map((weight) => weight / total);
}

/** For each word, an idf over the candidates alone: what they all have cannot tell them apart. */
function rarity(sets: readonly number[], words: number): number[] {
  return Array.from({ length: words }, (_, word) =>
    Math.log((sets.length + 1) / (0.5 + sets.reduce((count, set) => count + ((set >>> word) & 1), 0))),
  );
}

/** Ways to weigh the query's words, each with a number for every word. */
interface WordWeights {
  even: number[];
  idf: number[];
  /** The idf times the word's `WordRecall`. */
  recall: number[];
  /** The word's recall times its rarity among the candidates. */
  rarity: number[];
  /** The same for the pair that ends in the word. */
  pairRarity: number[];
}

/** Where one candidate has the query's words. */
export interface WordMatch extends Found {
  fields: readonly FieldMatches[];
  weights: WordWeights;
  /** What BM25 adds to a count before dividing by it, for a text of this length among the candidates. */
  saturation: number;
  /** The words that the first candidate has. */
  firstWords: number;
}

/** One for each document. `recalls` has each query word's `WordRecall`. */
export function wordMatches({ words, sequence, documents }: Matches, recalls: readonly number[]): WordMatch[] {
  const follows = words.map(() => 0);
  sequence.forEach((word, i) => word >= 0 && sequence[i - 1] >= 0 && (follows[word] |= 1 << sequence[i - 1]));
  const found = documents.map((fields) => scan(fields, follows));
  const [rareWords, rarePairs] = (['words', 'pairs'] as const).map((kind) =>
    rarity(
      found.map((each) => each[kind]),
      words.length,
    ),
  );
  const idf = shares(words.map(({ weight }) => weight));
  const recall = shares(idf.map((weight, word) => weight * recalls[word]));
  const weights = {
    even: shares(words.map(() => 1)),
    idf,
    recall,
    rarity: shares(recalls.map((own, word) => own * rareWords[word])),
    pairRarity: rarePairs.map((weight, word) => weight * recall[word]),
  };
  const meanLength = mean(found.map(({ length }) => length)) || 1;
  return found.map((own, i) =>
    Object.assign(own, {
      fields: documents[i],
      weights,
      saturation: 0.3 + (0.9 * own.length) / meanLength,
      firstWords: found[0].words,
    }),
  );
}

/** BM25 with other weights in place of the idf. */
export function weightedBm25({ counts, saturation }: WordMatch, weights: readonly number[]): number {
  let total = 0;
  for (let word = 0; word < counts.length; word++)
    total += (weights[word] * counts[word]) / (counts[word] + saturation);
  return total;
}
