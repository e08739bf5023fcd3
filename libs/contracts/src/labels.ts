interface Pair {
  queryId: string;
  query: string;
  documentId: string;
  /** In the live ranking. Null if that did not retrieve it. */
  rank: number | null;
}

/** A judgment that may be wrong. */
export interface Suspect extends Pair {
  grade: number;
  suggested: number;
  /** From 0.5 to 1: the share of the evidence that is against the grade. */
  doubt: number;
  /** The query's nDCG@10 under the live release, as judged and with the suggested grade. */
  ndcg: number;
  correctedNdcg: number;
}

/** An unjudged pair that is worth judging. Its query is not stored yet if it came from the log. */
export interface Suggestion extends Pair {
  searches: number;
  why: 'feedback' | 'disputed' | 'high rank';
  /** How many more searchers said that the document helped than that it did not, if any said either. */
  feedback?: number;
  value: number;
}
