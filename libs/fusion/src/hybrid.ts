import type { Scored } from '@tandem/contracts';
import { minMax, reciprocalRank } from './normalisers';
import { ScoreTable } from './score-table';

export interface Side {
  /** This retriever's own best documents, in order. */
  top: Scored[];
  /** Its true score for every document that either retriever found. */
  union: Scored[];
}

/** What the two retrievers found for one query. */
export interface Candidates {
  dense: Side;
  lexical: Side;
}

/** Ranks the best `k` by `alpha * dense + (1 - alpha) * bm25`. */
export type Mix = (alpha: number, k: number) => Scored[];

/** The convex mix of min-max scores that `static`, QDAP and the oracle share. They differ only in their alpha. */
export function mixOf({ dense, lexical }: Candidates): Mix {
  const table = new ScoreTable([minMax(dense.union), minMax(lexical.union)]);
  return (alpha, k) => table.top([alpha, 1 - alpha], k);
}

export function rrf({ dense, lexical }: Candidates, k: number): Scored[] {
  return new ScoreTable([reciprocalRank(dense.top), reciprocalRank(lexical.top)]).top([1, 1], k);
}
