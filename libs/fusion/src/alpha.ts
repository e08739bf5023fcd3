import { type Grades, idsOf } from '@tandem/contracts';
import { ndcgAt10 } from '@tandem/evaluation';
import { maxBy, mean } from '@tandem/lists';
import { type Candidates, convex } from './hybrid';
import { ScoreTable } from './score-table';

export const ALPHAS = Array.from({ length: 101 }, (_, i) => i / 100);

const SMOOTHING_REACH = 3;

/** A query's nDCG@10 at each of `ALPHAS`. */
export function alphaCurve(candidates: Candidates, grades: Grades): number[] {
  const { dense, lexical } = convex(candidates, 0);
  const table = new ScoreTable([dense.list, lexical.list]);
  table.keepContenders(10);
  return ALPHAS.map((alpha) => ndcgAt10(idsOf(table.top([alpha, 1 - alpha], 10)), grades));
}

/** The best alpha for one query, known only with its judgments. No choice of alpha can beat it. */
export function oracleAlpha(curve: readonly number[]): number {
  return ALPHAS[maxBy([...curve.keys()], (i) => curve[i])];
}

/** The best alpha for all the queries. The mean curve is smoothed, and a tie goes to the middle of the plateau. */
export function fitAlpha(curves: readonly (readonly number[])[]): number {
  const means = ALPHAS.map((_, i) => mean(curves.map((curve) => curve[i])));
  const smooth = means.map((_, i) => mean(means.slice(Math.max(0, i - SMOOTHING_REACH), i + SMOOTHING_REACH + 1)));
  const peak = Math.max(...smooth);
  const best = ALPHAS.filter((_, i) => smooth[i] > peak - 1e-9);
  return best[Math.floor(best.length / 2)];
}
