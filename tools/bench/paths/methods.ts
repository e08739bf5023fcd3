import type { EvaluatedMethod } from '@tandem/contracts';
import { judgedBatches, rankBatch } from '@tandem/search';
import type { DataSet } from '../data-set';
import { figure, percentile, printRow, timed } from '../measure';
import { withRelease } from '../with-release';

const METHODS: EvaluatedMethod[] = ['static', 'qdap-s', 'ranker-no-memory', 'ranker'];

/** The median that each method adds to `static`, in process, on queries that are already encoded and retrieved. */
export async function methods(set: DataSet): Promise<void> {
  const [{ warmUp, timed: queries }] = [await set.data(), await set.tuned()];
  await withRelease(set.name, undefined, async ({ searcher }) => {
    const [times, encoding] = [METHODS.map((): number[] => []), [] as number[]];
    for (const [q, query] of [...warmUp, ...queries].entries()) {
      const [batch] = judgedBatches(searcher, [query], METHODS);
      encoding.push((await timed(batch.retrieval.vectors))[0]);
      await batch.retrieval.candidates();
      // The order turns, so that no method always finds the caches as another left them.
      for (const turn of METHODS.keys()) {
        const m = (turn + q) % METHODS.length;
        times[m].push((await timed(() => rankBatch(METHODS[m], batch)))[0]);
      }
    }
    const [pass, base, ...medians] = [encoding, ...times].map((all) => percentile(all.slice(warmUp.length)));
    printRow('One pass of the encoder', '', figure(pass, 'ms'));
    medians.forEach((median, m) => printRow(`${METHODS[m + 1]} adds`, '', figure(median - base, 'ms')));
  });
}
