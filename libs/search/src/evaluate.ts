import {
  type EvaluatedMethod,
  idsOf,
  type JudgedQuery,
  type Method,
  type RankingOptions,
  type Scored,
} from '@tandem/contracts';
import type { JudgedRanking } from '@tandem/evaluation';
import { alphaCurve, convex, oracleAlpha, rankBlend } from '@tandem/fusion';
import { inGroupsOf } from '@tandem/lists';
import { learnedRanking } from './learned-ranking';
import { finish, rank } from './ranking';
import type { Retrieval } from './retrieval';
import type { Searcher } from './searcher';

const QUERIES_PER_BATCH = 32;
const SERVED_AS: Partial<Record<EvaluatedMethod, Method>> = { oracle: 'static', 'ranker-no-memory': 'ranker' };

export interface JudgedBatch<Query extends JudgedQuery = JudgedQuery> {
  queries: Query[];
  retrieval: Retrieval;
}

/** Judged queries, a batch at a time. Judgment memory leaves each one's own judgments out. */
export function* judgedBatches<Query extends JudgedQuery>(
  searcher: Searcher,
  all: readonly Query[],
  methods: readonly EvaluatedMethod[] = [],
  options: RankingOptions = {},
): Generator<JudgedBatch<Query>> {
  const served = methods.map((method) => SERVED_AS[method] ?? (method as Method));
  for (const queries of inGroupsOf(QUERIES_PER_BATCH, all)) {
    const texts = queries.map(({ text }) => text);
    yield { queries, retrieval: searcher.retrieve(texts, served, { ...options, isJudged: true }) };
  }
}

async function hitsBy(method: EvaluatedMethod, { queries, retrieval }: JudgedBatch): Promise<Scored[][]> {
  if (method === 'oracle') {
    return (await retrieval.candidates()).map((each, i) =>
      rankBlend(convex(each, oracleAlpha(alphaCurve(each, queries[i].grades)))),
    );
  }
  const rankings =
    method === 'ranker-no-memory'
      ? await finish(retrieval, await learnedRanking(retrieval, false))
      : await rank(retrieval, method);
  return rankings.map(({ hits }) => hits);
}

export async function rankBatch(method: EvaluatedMethod, batch: JudgedBatch): Promise<JudgedRanking[]> {
  return (await hitsBy(method, batch)).map((hits, i) => ({ ranking: idsOf(hits), grades: batch.queries[i].grades }));
}

/** Each method's ranking of each query, ready for any metric. `afterBatch` may throw to stop. */
export async function rankJudged(
  searcher: Searcher,
  queries: readonly JudgedQuery[],
  methods: readonly EvaluatedMethod[],
  { afterBatch, ...options }: RankingOptions & { afterBatch?: (batch: JudgedBatch) => Promise<void> } = {},
): Promise<Record<string, JudgedRanking[]>> {
  const results = new Map(methods.map((method) => [method, [] as JudgedRanking[]]));
  for (const batch of judgedBatches(searcher, queries, methods, options)) {
    for (const [method, rankings] of results) rankings.push(...(await rankBatch(method, batch)));
    await afterBatch?.(batch);
  }
  return Object.fromEntries(results);
}

/** What is worth scoring of a release. DBSF+ compares every word with every word, so it is left to the caller. */
export function usualMethods({ methods, parts, spec }: Searcher): EvaluatedMethod[] {
  return [
    ...methods.filter((method) => method !== 'dbsf-plus' || method === spec.method),
    ...(parts.ranker?.memory ? (['ranker-no-memory'] as const) : []),
    ...(parts.dense ? (['oracle'] as const) : []),
  ];
}
