import { fieldNames, type ReleaseSpec } from '@tandem/contracts';
import { mean, sum } from '@tandem/lists';
import type { Standing } from './standings';
import { bestWindow, weightedBm25, weightOf, type WordMatch, wordsBefore } from './word-matches';

/** What is known of a candidate without an encoder. */
export interface LexicalCandidate {
  match: WordMatch;
  bm25: Standing;
}

export interface DenseCandidate {
  dense: Standing;
  /** Its score in the mix that picked the candidates. */
  mixed: number;
  /** The cosines of its text's chunks, if it has several. */
  chunks: readonly number[];
  /** Each field's cosine, which is NaN where it has no vector. */
  fields: readonly number[];
}

/**
 * Features by name. Stored weights go by these names, so a feature may be added anywhere, and counts for 0 in a ranker
 * that was fitted without it. A new meaning needs a new name.
 */
type Features<Candidate> = Record<string, (candidate: Candidate) => number>;

/** Fields after these count in the whole text only. */
const OWN_FIELDS = 8;
/** In words. */
const REACH = { clause: 12, sentence: 30, paragraph: 80, opening: 12 };

const WORD_FEATURES: Features<LexicalCandidate> = {
  length: ({ match }) => Math.log1p(match.length),
  'words matched': ({ match }) => weightOf(match.words, match.weights.even),
  coverage: ({ match }) => weightOf(match.words, match.weights.idf),
  'coverage by recall': ({ match }) => weightOf(match.words, match.weights.recall),
  'coverage by rarity among candidates': ({ match }) => weightOf(match.words, match.weights.rarity),
  'bm25 by recall': ({ match }) => weightedBm25(match, match.weights.recall),
  'bm25 by recall and rarity': ({ match }) => weightedBm25(match, match.weights.rarity),
  'weightiest word missing': ({ match: { counts, weights } }) =>
    counts.reduce((most, count, word) => (count ? most : Math.max(most, weights.recall[word])), 0),
  pairs: ({ match }) => weightOf(match.pairs, match.weights.recall),
  'pairs by rarity among candidates': ({ match }) => weightOf(match.pairs, match.weights.pairRarity),
  triples: ({ match }) => weightOf(match.triples, match.weights.recall),
  'near pairs': ({ match }) => weightOf(match.near, match.weights.recall),
  'longest phrase': ({ match }) => Math.log1p(match.longest),
  'best clause': ({ match }) => bestWindow(match.fields, match.weights.recall, REACH.clause),
  'best sentence': ({ match }) => bestWindow(match.fields, match.weights.recall, REACH.sentence),
  'best paragraph': ({ match }) => bestWindow(match.fields, match.weights.recall, REACH.paragraph),
  opening: ({ match: { fields, weights } }) =>
    weightOf(
      fields.reduce((set, field) => set | wordsBefore(field, REACH.opening), 0),
      weights.recall,
    ),
  density: ({ match }) => Math.sqrt(sum(match.counts) / (match.length || 1)),
  'words that the first candidate lacks': ({ match }) =>
    weightOf(match.words & ~match.firstWords, match.weights.recall),
};

function fieldFeatures(field: string, f: number): Features<LexicalCandidate> {
  return {
    [`${field}: coverage`]: ({ match }) => weightOf(wordsBefore(match.fields[f], Infinity), match.weights.recall),
    [`${field}: filled`]: ({ match }) => match.fields[f].places.length / (match.fields[f].length || 1),
  };
}

/** What is read alike of both retrievers' lists. */
function listFeatures<Side extends 'bm25' | 'dense'>(side: Side): Features<Record<Side, Standing>> {
  return {
    [`${side}: normalised`]: ({ [side]: { score, list } }) => Math.max(-1, (score - list.least) / list.spread),
    [`${side}: log rank`]: ({ [side]: { rank } }) => Math.log1p(rank),
    [`${side}: reciprocal rank`]: ({ [side]: { rank } }) => 1 / (rank + 1),
    [`${side}: lead of the best`]: ({ [side]: { list } }) => (list.best - list.second) / list.spread,
    [`${side}: lead over the tenth`]: ({ [side]: { list } }) => (list.best - list.tenth) / list.spread,
  };
}

const BM25_FEATURES: Features<LexicalCandidate> = {
  'bm25: score': ({ bm25 }) => Math.log1p(bm25.score),
  'bm25: score against the best': ({ bm25 }) => bm25.score / (bm25.list.best || 1),
  ...listFeatures('bm25'),
  'query length': ({ match }) => Math.log1p(match.counts.length),
};

const greatest = (values: readonly number[]): number =>
  values.reduce((most, value) => Math.max(most, value), values[0] ?? 0);

const DENSE_FEATURES: Features<DenseCandidate> = {
  'dense: score': ({ dense }) => dense.score,
  'dense: score against the best': ({ dense }) => dense.score - dense.list.best,
  ...listFeatures('dense'),
  'mixed score': ({ mixed }) => mixed,
  'dense: first chunk': ({ chunks }) => (chunks[0] ?? 0) - greatest(chunks),
  'dense: mean chunk': ({ chunks }) => mean(chunks) - greatest(chunks),
};

/** The features that a release's ranker reads. Those that need no encoder come first. */
export class FeatureSet {
  readonly names: string[];
  /** How many need no encoder. Every judged query can teach those, even one that the encoder trained on. */
  readonly lexicalCount: number;
  /** The position of the feature that orders the candidates as they were retrieved. */
  readonly retrievalOrder: number;
  private readonly lexical: Features<LexicalCandidate>[string][];
  private readonly dense: Features<DenseCandidate>[string][];

  constructor(spec: Pick<ReleaseSpec, 'lexical' | 'encoder'>) {
    const fields = fieldNames(spec);
    const lexical = [WORD_FEATURES, ...fields.slice(0, OWN_FIELDS).map(fieldFeatures), BM25_FEATURES].flatMap(
      (features) => Object.entries(features),
    );
    const cosines = (spec.encoder?.fieldVectors ? fields : []).map(
      (field, f) => [`${field}: cosine`, (candidate: DenseCandidate) => candidate.fields[f] || 0] as const,
    );
    const dense = spec.encoder ? [...Object.entries(DENSE_FEATURES), ...cosines] : [];
    this.names = [...lexical, ...dense].map(([name]) => name);
    this.lexicalCount = lexical.length;
    this.retrievalOrder = this.names.indexOf(spec.encoder ? 'mixed score' : 'bm25: score against the best');
    this.lexical = lexical.map(([, value]) => value);
    this.dense = dense.map(([, value]) => value);
  }

  /** A row for each candidate. The rows share one buffer, since making one is slow. */
  rows(lexical: readonly LexicalCandidate[], dense: readonly DenseCandidate[] = []): Float32Array[] {
    const width = this.names.length;
    const all = new Float32Array(lexical.length * width);
    let at = 0;
    return lexical.map((candidate, i) => {
      for (const value of this.lexical) all[at++] = value(candidate);
      for (const value of this.dense) all[at++] = value(dense[i]);
      return all.subarray(at - width, at);
    });
  }
}
