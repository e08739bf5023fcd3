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
import { once } from '@tandem/runtime';
import { finish, rank, type Ranking } from './ranking';
import type { Retrieval } from './retrieval';
import type { Searcher } from './searcher';

const QUERIES_PER_BATCH = 32;
const SERVED_AS: Partial<Record<EvaluatedMethod, Method>> = { oracle: 'static', 'ranker-no-memory': 'ranker' };

export interface JudgedBatch<Query extends JudgedQuery = JudgedQuery> {
  queries: Query[];
  retrieval: Retrieval;
  /** Each query's nDCG@10 at every alpha. */
  alphaCurves: () => Promise<number[][]>;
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
    const retrieval = searcher.retrieve(texts, served, { ...options, isJudged: true });
    const alphaCurves = once(async () =>
      (await retrieval.candidates()).map((each, i) => alphaCurve(each, queries[i].grades)),
    );
    yield { queries, retrieval, alphaCurves };
  }
}

async function withoutMemory(retrieval: Retrieval): Promise<Ranking[]> {
  const { fuse, fuseWithoutMemory = fuse } = retrieval.parts.methods.get('ranker');
  return finish(retrieval, await fuseWithoutMemory(retrieval));
}

async function hitsBy(method: EvaluatedMethod, { retrieval, alphaCurves }: JudgedBatch): Promise<Scored[][]> {
  if (method === 'oracle') {
    const curves = await alphaCurves();
    return (await retrieval.candidates()).map((each, i) => rankBlend(convex(each, oracleAlpha(curves[i]))));
  }
  const rankings = await (method === 'ranker-no-memory' ? withoutMemory(retrieval) : rank(retrieval, method));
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
    ...(methods.includes('ranker') && parts.methods.get('ranker').fuseWithoutMemory
      ? (['ranker-no-memory'] as const)
      : []),
    ...(parts.dense ? (['oracle'] as const) : []),
  ];
}
