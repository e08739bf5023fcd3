import type { JudgedQuery, Method, ReleaseSpec } from '@tandem/contracts';
import { type HeldOutScores, ndcgAt10 } from '@tandem/evaluation';
import { mean } from '@tandem/lists';
import { once } from '@tandem/runtime';
import { type JudgedBatch, judgedBatches, rankBatch } from '@tandem/search';
import { between } from '../retrieve-judged';
import type { FitContext, Fitter, RetrievedQuery } from './fitter';
import { FITTERS } from './table';

const SHORT_QUERY_CHARACTERS = 40;

export interface FittedMethods {
  /** By method, as a release stores them. */
  states: ReleaseSpec['methods'];
  /** By method, in the order of the queries. */
  heldOut: Record<string, HeldOutScores>;
}

/** DBSF+ compares every word of a query with every word of its hits, which suits only short queries. */
export function isWorthScoring(method: Method, queries: readonly JudgedQuery[]): boolean {
  return method !== 'dbsf-plus' || mean(queries.map(({ text }) => text.length)) <= SHORT_QUERY_CHARACTERS;
}

async function retrievedOf({ queries, retrieval, alphaCurves }: JudgedBatch): Promise<RetrievedQuery[]> {
  const [vectors, candidates, curves] = await Promise.all([retrieval.vectors(), retrieval.candidates(), alphaCurves()]);
  return queries.map((query, i) => ({ ...query, vector: vectors[i], candidates: candidates[i], curve: curves[i] }));
}

/** Fits each method, or if it has no fitter only scores it. The queries are retrieved once for all of them. */
export async function fitMethods(
  methods: readonly Method[],
  options: Omit<FitContext, 'retrieved'>,
  fitters = FITTERS,
): Promise<FittedMethods> {
  const batches = [...judgedBatches(options.searcher, options.queries)];
  const retrieved = once(async () => (await Array.fromAsync(batches, retrievedOf)).flat());
  const asItStands =
    (method: Method): Fitter =>
    async ({ report }) => {
      const heldOut: HeldOutScores = [];
      for (const batch of batches) {
        await report(heldOut.length / options.queries.length);
        heldOut.push(...(await rankBatch(method, batch)).map(({ ranking, grades }) => ndcgAt10(ranking, grades)));
      }
      return { state: undefined, heldOut };
    };

  const fitted: FittedMethods = { states: {}, heldOut: {} };
  for (const [i, method] of methods.entries()) {
    const part = between(options.report, i / methods.length, (i + 1) / methods.length);
    const fit = fitters[method] ?? asItStands(method);
    const { state, heldOut, variants } = await fit({
      ...options,
      retrieved,
      report: (fraction) => part(fraction, method),
    });
    if (state !== undefined) fitted.states[method] = state;
    Object.assign(fitted.heldOut, { [method]: heldOut }, variants);
  }
  return fitted;
}
