import type { FieldMatches, Matches } from '@tandem/contracts';
import { mean, sum } from '@tandem/lists';

/** Fields after these count in the whole text only. */
const OWN_FIELDS = 8;
/** In words. */
const REACH = { near: 4, clause: 12, sentence: 30, paragraph: 80, opening: 12 };

export function wordFeatureNames(fields: readonly string[]): string[] {
  return [
    'length',
    'words matched',
    'coverage',
    'coverage by recall',
    'coverage by rarity among candidates',
    'bm25 by recall',
    'bm25 by recall and rarity',
    'weightiest word missing',
    'pairs',
    'pairs by rarity among candidates',
    'triples',
    'near pairs',
    'longest phrase',
    'best clause',
    'best sentence',
    'best paragraph',
    'opening',
    'density',
    'words that the first candidate lacks',
    ...fields.slice(0, OWN_FIELDS).flatMap((field) => [`${field}: coverage`, `${field}: filled`]),
  ];
}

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
      for (let j = i - 1; j >= 0 && places[i] - places[j] <= REACH.near; j--) {
        if (follows[word] & (1 << words[j])) found.near |= 1 << word;
        if (follows[words[j]] & (1 << word)) found.near |= 1 << words[j];
      }
    }
  }
  return found;
}

function weightOf(set: number, weights: readonly number[]): number {
  let total = 0;
  for (; set !== 0; set &= set - 1) total += weights[31 - Math.clz32(set & -set)];
  return total;
}

function wordsBefore({ places, words }: FieldMatches, end: number): number {
  let set = 0;
  for (let i = 0; i < places.length && places[i] < end; i++) set |= 1 << words[i];
  return set;
}

const inWindow = new Int32Array(32);

/** The greatest weight of different query words within `reach` words of each other. */
function bestWindow(fields: readonly FieldMatches[], weights: readonly number[], reach: number): number {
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

/** A row for each document, in the order of `wordFeatureNames`. `recalls` has each query word's `WordRecall`. */
export function wordFeatures({ words, sequence, documents }: Matches, recalls: readonly number[]): number[][] {
  const follows = words.map(() => 0);
  sequence.forEach((word, i) => word >= 0 && sequence[i - 1] >= 0 && (follows[word] |= 1 << sequence[i - 1]));
  const found = documents.map((fields) => scan(fields, follows));
  const [rareWords, rarePairs] = (['words', 'pairs'] as const).map((kind) =>
    rarity(
      found.map((each) => each[kind]),
      words.length,
    ),
  );
  const even = shares(words.map(() => 1));
  const idf = shares(words.map(({ weight }) => weight));
  const recalled = shares(idf.map((weight, word) => weight * recalls[word]));
  const telling = shares(recalls.map((recall, word) => recall * rareWords[word]));
  const tellingPairs = rarePairs.map((weight, word) => weight * recalled[word]);
  const meanLength = mean(found.map(({ length }) => length)) || 1;

  return found.map((sets, i) => {
    const { length, counts } = sets;
    const fields = documents[i];
    const norm = 0.3 + (0.9 * length) / meanLength;
    let byRecall = 0;
    let byRarity = 0;
    let missing = 0;
    let matches = 0;
    for (let word = 0; word < counts.length; word++) {
      const count = counts[word];
      byRecall += (recalled[word] * count) / (count + norm);
      byRarity += (telling[word] * count) / (count + norm);
      matches += count;
      if (count === 0) missing = Math.max(missing, recalled[word]);
    }
    const row = [
      Math.log1p(length),
      weightOf(sets.words, even),
      weightOf(sets.words, idf),
      weightOf(sets.words, recalled),
      weightOf(sets.words, telling),
      byRecall,
      byRarity,
      missing,
      weightOf(sets.pairs, recalled),
      weightOf(sets.pairs, tellingPairs),
      weightOf(sets.triples, recalled),
      weightOf(sets.near, recalled),
      Math.log1p(sets.longest),
      bestWindow(fields, recalled, REACH.clause),
      bestWindow(fields, recalled, REACH.sentence),
      bestWindow(fields, recalled, REACH.paragraph),
      weightOf(
        fields.reduce((set, field) => set | wordsBefore(field, REACH.opening), 0),
        recalled,
      ),
      Math.sqrt(matches / (length || 1)),
      weightOf(sets.words & ~found[0].words, recalled),
    ];
    for (const field of fields.slice(0, OWN_FIELDS)) {
      row.push(weightOf(wordsBefore(field, Infinity), recalled), field.places.length / (field.length || 1));
    }
    return row;
  });
}
