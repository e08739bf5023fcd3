// Times what each method adds to `static`, in process, on queries that are already encoded and retrieved:
// npm run bench:methods -- COLLECTION
import { type EvaluatedMethod, sampleOf } from '@tandem/contracts';
import { splitQueries } from '@tandem/evaluation';
import { judgedBatches, rankBatch } from '@tandem/search';
import { withRelease } from './with-release';

const METHODS: EvaluatedMethod[] = ['static', 'qdap-s', 'ranker-no-memory', 'ranker'];

await withRelease(process.argv[2], undefined, async ({ searcher, judged }) => {
  const times = METHODS.map((): number[] => []);
  for (const [q, query] of sampleOf(splitQueries(judged).test, 600).entries()) {
    const [batch] = judgedBatches(searcher, [query], METHODS);
    await batch.retrieval.candidates();
    // The order turns, so that no method always finds the caches as another left them.
    for (const turn of METHODS.keys()) {
      const m = (turn + q) % METHODS.length;
      const startMs = performance.now();
      await rankBatch(METHODS[m], batch);
      times[m].push(performance.now() - startMs);
    }
  }
  const medians = times.map((all) => all.sort((a, b) => a - b)[all.length >> 1]);
  METHODS.forEach((method, m) =>
    console.log(`${method}: median ${medians[m].toFixed(3)} ms, adds ${(medians[m] - medians[0]).toFixed(3)}`),
  );
});
