import type { JudgedQuery } from '@tandem/contracts';
import type { Candidates } from '@tandem/fusion';
import { type JudgedBatch, judgedBatches, type Searcher } from '@tandem/search';

/** Says what fraction of some work is done. It throws if the work should stop. */
export type Progress = (fraction: number, detail?: string) => Promise<void>;

/** The progress of a part of the work, which runs between these fractions of the whole. */
export function between(report: Progress, from: number, to: number): Progress {
  return (fraction, detail) => report(from + (to - from) * fraction, detail);
}

export async function* batchesWithProgress<Query extends JudgedQuery>(
  searcher: Searcher,
  queries: readonly Query[],
  report: Progress,
): AsyncGenerator<JudgedBatch<Query>> {
  let done = 0;
  for (const batch of judgedBatches(searcher, queries)) {
    await report(done / queries.length);
    done += batch.queries.length;
    yield batch;
  }
}

/** Each query with its vector and its candidates, and among those any that `include` names. */
export async function* retrieveJudged<Query extends JudgedQuery>(
  searcher: Searcher,
  queries: readonly Query[],
  report: Progress,
  include?: (query: Query) => string[],
): AsyncGenerator<Query & { vector: Float32Array; candidates: Candidates }> {
  for await (const { queries: batch, retrieval } of batchesWithProgress(searcher, queries, report)) {
    for (const [i, vector] of (await retrieval.vectors()).entries()) {
      yield { ...batch[i], vector, candidates: await retrieval.widened(i, include?.(batch[i]) ?? []) };
    }
  }
}

/** Each query's nDCG@10 at every alpha. */
export async function alphaCurves(
  searcher: Searcher,
  queries: readonly JudgedQuery[],
  report: Progress,
): Promise<number[][]> {
  const curves = [];
  for await (const batch of batchesWithProgress(searcher, queries, report)) curves.push(...(await batch.alphaCurves()));
  return curves;
}
