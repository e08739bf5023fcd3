import { idsOf } from '@tandem/contracts';
import { Searcher } from '@tandem/search';
import type { DataSet } from '../data-set';
import { percentile, printRace, quality, type Result, timed } from '../measure';
import { peer } from '../peer';

type Timed = { ms: number; ranking: string[] }[];

/** The median time for the best 10 by `rrf`, in process, with the query's vector given. */
export async function hybrid(set: DataSet): Promise<void> {
  const { warmUp, timed: judged } = await set.data();
  const texts = [...warmUp, ...judged].map(({ text }) => text);
  const own: Timed = [];
  let vectors: Float32Array[] = [];
  await set.untuned(async ({ searcher: { spec, parts } }) => {
    vectors = await parts.dense!.encoder.embedQueries(texts);
    const encoder = { embedQueries: async (): Promise<Float32Array[]> => [vectors[own.length]] };
    const searcher = new Searcher(spec, { ...parts, dense: { ...parts.dense!, encoder } });
    for (const text of texts) {
      const [ms, [{ hits }]] = await timed(() =>
        searcher.search([text], { method: 'rrf', limit: 10, offset: 0, content: false }),
      );
      own.push({ ms, ranking: idsOf(hits) });
    }
  });
  const queries = texts.map((text, i) => ({ text, vector: [...vectors[i]] }));
  const resultOf = (all: Timed, results = all.slice(warmUp.length)): Result => ({
    name: 'LanceDB',
    value: percentile(results.map(({ ms }) => ms)),
    quality: quality(
      results.map(({ ranking }) => ranking),
      judged,
    ),
  });
  printRace('Hybrid top 10', 'ms', resultOf(own), [
    resultOf(peer('hybrid.js', { folder: await set.lance(), queries })),
  ]);
}
