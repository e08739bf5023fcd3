import type { Split } from './collection';
import type { ConfigureSettings, IndexChange } from './configuration';
import type { RunSettings } from './run';
import type { Method } from './search';

/** Means by metric name, such as `ndcg@10`. */
export type Metrics = Record<string, number>;

/** A paired comparison of nDCG@10: the mean gain, its 95% interval and the two-sided p-value. */
export interface Comparison {
  gain: number;
  low: number;
  high: number;
  p: number;
}

export function signed(value: number): string {
  return (value < 0 ? '' : '+') + value.toFixed(4);
}

/** Some of a split's queries. Those of the kind `answer` are parted by whether any training query shares an answer. */
export interface Segment {
  kind: 'language' | 'tag' | 'answer';
  name: string;
  queries: number;
  before: number;
  after: number;
  withoutMemory?: number;
  comparison: Comparison;
}

/** One query's nDCG@10 under the live release and under the candidate. */
export interface QueryChange {
  id: string;
  text: string;
  before: number;
  after: number;
}

/** A relevant document outside the top 10. One that was never retrieved has no rank. */
export interface Miss {
  queryId: string;
  documentId: string;
  rank: number | null;
}

export interface SplitReport {
  queries: number;
  /** The release that was live, by method. Its `static` has the alpha that is best on the fusion queries. */
  before: Record<string, Metrics>;
  after: Record<string, Metrics>;
  /** The live release as it served. */
  live: Metrics;
  /** The candidate against the live release. */
  comparison: Comparison;
  /** The candidate on each query's own judgments, against other queries' judgments. */
  control: Comparison;
  /** The new encoder alone against the old one alone. */
  encoder?: Comparison;
  /** For each of the candidate's methods, the 95% interval of its nDCG@10. Without a model, `bm25` stands for `static`. */
  tests: Record<string, { low: number; high: number; againstLive: Comparison; againstStatic: Comparison }>;
  /** nDCG@10 at each alpha from 0 to 1. */
  alphaCurve?: number[];
  /** The share of the way from `static` to `oracle` that the chosen method goes. */
  gapClosed?: number;
  gapClosedWithoutMemory?: number;
  segments: Segment[];
  wins: QueryChange[];
  losses: QueryChange[];
  misses: { neverRetrieved: number; rankedTooLow: number; examples: Miss[] };
  /** The share of the top 10 hits that nobody judged. They count as not relevant. */
  unjudgedShare: number;
}

export interface TrainingReport {
  device: string;
  pairs: number;
  antagonistPairs: number;
  steps: number;
  pairsPerSecond: number;
  /** nDCG@10 of each checkpoint on pooled held-out candidates. Step 0 is the encoder that the run began with. */
  checkpoints: { step: number; score: number }[];
  keptStep: number;
}

export interface FieldReport {
  /** BM25F's nDCG@10 on the fusion queries, with the old weights and with the learned ones. The better are kept. */
  lexical?: { before: number; learned: number };
  /** Each aggregation's nDCG@10 there, alone and mixed with BM25F. */
  aggregations?: Record<string, { dense: number; mixed: number }>;
}

/** Each method on held-out fusion queries, against `static`. */
export type Selection = Record<string, Comparison & { queries: number; score: number }>;

export interface Gate {
  verdict: 'passed' | 'failed' | 'unproven';
  reason: string;
}

/** What a run learned from. */
export interface DataVersion {
  /** The last write to the documents when the run began. */
  seq: number;
  /** A hash of the judged queries and their grades. */
  judgments: string;
  queries: Record<'encoder' | 'fusion' | 'dev' | 'test', number>;
  /** Where the `encoder` and `fusion` queries came from, if nobody judged them. */
  synthetic?: 'corpus' | 'llm';
}

export interface Report {
  baseRelease: number;
  method: Method;
  alpha: number;
  settings: RunSettings | ConfigureSettings;
  /** Only a configure run has this. */
  index?: IndexChange;
  data: DataVersion;
  training?: TrainingReport;
  fields: FieldReport;
  selection: Selection;
  gate: Gate;
  splits: Partial<Record<Split, SplitReport>>;
}
