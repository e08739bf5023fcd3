import { type Grades, type Metrics, TandemError } from '@tandem/contracts';
import { mean, sum } from '@tandem/lists';

/** One query's results as a metric sees them. */
interface Judged {
  /** The grade of each hit down to the cut-off; 0 where it is unjudged. */
  gains: number[];
  /** Every positive grade of the query, highest first. */
  ideal: number[];
  /** The ranks, from 1, of the relevant hits. */
  ranks: number[];
  relevant: number;
  k: number;
}

function dcg(gains: readonly number[]): number {
  return sum(gains.map((gain, i) => gain / Math.log2(i + 2)));
}

/** trec_eval's definitions. */
const MEASURES = new Map<string, (judged: Judged) => number>([
  ['ndcg', ({ gains, ideal, k }) => (ideal.length ? dcg(gains) / dcg(ideal.slice(0, k)) : 0)],
  ['recall', ({ ranks, relevant }) => (relevant ? ranks.length / relevant : 0)],
  ['map', ({ ranks, relevant }) => (relevant ? sum(ranks.map((rank, i) => (i + 1) / rank)) / relevant : 0)],
  ['mrr', ({ ranks }) => (ranks.length ? 1 / ranks[0] : 0)],
  ['precision', ({ ranks, gains, k }) => ranks.length / (Number.isFinite(k) ? k : gains.length || 1)],
  ['success', ({ ranks }) => (ranks.length ? 1 : 0)],
]);

export const DEFAULT_METRICS = ['ndcg@10', 'recall@10', 'map@10', 'mrr@10', 'precision@10', 'success@10', 'recall@100'];

/** Scores document ids, best first, against one query's grades. */
export type Metric = (ranking: readonly string[], grades: Grades) => number;

/** `name` is a measure with an optional cut-off: `ndcg@10`, `map`. Grades from `minGrade` up count as relevant. */
export function metric(name: string, minGrade = 1): Metric {
  const [, kind, cutOff] = /^(\w+)(?:@([1-9]\d*))?$/.exec(name) ?? [];
  const measure = MEASURES.get(kind);
  if (!measure) {
    const known = [...MEASURES.keys()].join(', ');
    throw new TandemError('BAD_REQUEST', `"${name}" is not a metric. Use ${known}, with a cut-off such as @10.`);
  }
  const k = cutOff ? Number(cutOff) : Infinity;
  return (ranking, grades) => {
    const gains = ranking.slice(0, k).map((id) => Math.max(0, grades.get(id) ?? 0));
    const ideal = [...grades.values()].filter((grade) => grade > 0).sort((a, b) => b - a);
    const ranks = gains.flatMap((gain, i) => (gain >= minGrade ? [i + 1] : []));
    return measure({ gains, ideal, ranks, relevant: ideal.filter((grade) => grade >= minGrade).length, k });
  };
}

/** The metric that every choice in a tuning run is made on. */
export const ndcgAt10 = metric('ndcg@10');

export interface JudgedRanking {
  ranking: readonly string[];
  grades: Grades;
}

export function meanMetrics(results: readonly JudgedRanking[], names = DEFAULT_METRICS, minGrade = 1): Metrics {
  return Object.fromEntries(
    names.map((name) => {
      const score = metric(name, minGrade);
      return [name, mean(results.map(({ ranking, grades }) => score(ranking, grades)))];
    }),
  );
}
