import {
  type EvaluatedMethod,
  idsOf,
  inGroupsOf,
  type JudgedQuery,
  type RankingOptions,
  type Scored,
} from '@tandem/contracts';
import type { JudgedRanking } from '@tandem/evaluation';
import { alphaCurve, convex, oracleAlpha, rankBlend } from '@tandem/fusion';
import { rank } from './ranking';
import type { Retrieval } from './retrieval';
import type { Searcher } from './searcher';

export const QUERIES_PER_BATCH = 32;

async function hitsBy(
  method: EvaluatedMethod,
  retrieval: Retrieval,
  queries: readonly JudgedQuery[],
): Promise<Scored[][]> {
  if (method !== 'oracle') return (await rank(retrieval, method)).map(({ hits }) => hits);
  return (await retrieval.candidates()).map((each, i) =>
    rankBlend(convex(each, oracleAlpha(alphaCurve(each, queries[i].grades)))),
  );
}

/** Each method's ranking of each query, ready for any metric. `afterBatch` may throw to stop. */
export async function rankJudged(
  searcher: Searcher,
  queries: readonly JudgedQuery[],
  methods: readonly EvaluatedMethod[],
  { afterBatch, ...options }: RankingOptions & { afterBatch?: (count: number) => Promise<void> } = {},
): Promise<Record<string, JudgedRanking[]>> {
  const results = new Map(methods.map((method) => [method, [] as JudgedRanking[]]));
  const served = methods.map((method) => (method === 'oracle' ? 'static' : method));
  for (const batch of inGroupsOf(QUERIES_PER_BATCH, queries)) {
    const retrieval = searcher.retrieve(
      batch.map(({ text }) => text),
      served,
      options,
    );
    for (const [method, rankings] of results) {
      const lists = await hitsBy(method, retrieval, batch);
      rankings.push(...lists.map((hits, i) => ({ ranking: idsOf(hits), grades: batch[i].grades })));
    }
    await afterBatch?.(batch.length);
  }
  return Object.fromEntries(results);
}
