import { type EvaluatedMethod, idsOf, inGroupsOf, type JudgedQuery, type Method } from '@tandem/contracts';
import type { JudgedRanking } from '@tandem/evaluation';
import { alphaCurve, mixOf, oracleAlpha } from '@tandem/fusion';
import { FUSION_DEPTH, type Searcher } from './searcher';

export const QUERIES_PER_BATCH = 32;

/** Each method's ranking of each query, ready for any metric. `afterBatch` may throw to stop. */
export async function rankJudged(
  searcher: Searcher,
  queries: readonly JudgedQuery[],
  methods: readonly EvaluatedMethod[],
  afterBatch: (count: number) => Promise<void>,
): Promise<Record<string, JudgedRanking[]>> {
  const results = Object.fromEntries(methods.map((method) => [method, [] as JudgedRanking[]]));
  const served = Object.keys(results).filter((method): method is Method => method !== 'oracle');
  for (const batch of inGroupsOf(QUERIES_PER_BATCH, queries)) {
    const texts = batch.map(({ text }) => text);
    for (const [m, rankings] of (await searcher.rank(texts, served, FUSION_DEPTH)).entries()) {
      results[served[m]].push(...rankings.map(({ hits }, i) => ({ ranking: idsOf(hits), grades: batch[i].grades })));
    }
    for (const [i, { candidates }] of (results.oracle ? await searcher.retrieve(texts) : []).entries()) {
      const [mix, { grades }] = [mixOf(candidates), batch[i]];
      results.oracle.push({ ranking: idsOf(mix(oracleAlpha(alphaCurve(mix, grades)), FUSION_DEPTH)), grades });
    }
    await afterBatch(batch.length);
  }
  return results;
}

export function evaluatedMethods(searcher: Searcher): EvaluatedMethod[] {
  return searcher.parts.dense ? [...searcher.methods, 'oracle'] : searcher.methods;
}
