import { byRank, type Grades, type Metrics, type Scored } from '@tandem/contracts';
import { meanMetrics } from './metrics';

export interface RunEvaluation {
  metrics: Metrics;
  queries: number;
  /** Judged queries that the run lacks. Each scores 0. */
  withoutResults: number;
  /** Queries of the run that nobody judged. They are left out. */
  withoutJudgments: number;
}

/** Scores a run as `trec_eval -c` does: hits are ordered by score, and every judged query counts. */
export function evaluateRun(
  run: ReadonlyMap<string, readonly Scored[]>,
  qrels: ReadonlyMap<string, Grades>,
  { metrics, minGrade }: { metrics?: string[]; minGrade?: number } = {},
): RunEvaluation {
  const results = [...qrels].map(([queryId, grades]) => ({
    ranking: (run.get(queryId) ?? []).toSorted(byRank).map(({ id }) => id),
    grades,
  }));
  return {
    metrics: meanMetrics(results, metrics, minGrade),
    queries: qrels.size,
    withoutResults: [...qrels.keys()].filter((id) => !run.has(id)).length,
    withoutJudgments: [...run.keys()].filter((id) => !qrels.has(id)).length,
  };
}
