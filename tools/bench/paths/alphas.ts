import { alphaCurve, ALPHAS, type Candidates } from '@tandem/fusion';
import { mean } from '@tandem/lists';
import { judgedBatches } from '@tandem/search';
import type { DataSet } from '../data-set';
import { printRace, timed } from '../measure';
import { peer } from '../peer';

/** nDCG@10 at each of 101 alphas, from the same two scored lists. Quality is the best mean. */
export async function alphas(set: DataSet): Promise<void> {
  const { timed: queries } = await set.data();
  const all: Candidates[] = [];
  await set.untuned(async ({ searcher }) => {
    for (const { retrieval } of judgedBatches(searcher, queries)) all.push(...(await retrieval.candidates()));
  });
  const [ms, curves] = await timed(() => all.map((candidates, i) => alphaCurve(candidates, queries[i].grades)));
  const best = Math.max(...ALPHAS.map((_, bin) => mean(curves.map((curve) => curve[bin]))));
  const byQuery = (entriesOf: (i: number) => Iterable<[string, number]>): object =>
    Object.fromEntries(queries.map(({ id }, i) => [id, Object.fromEntries(entriesOf(i))]));
  const theirs = peer<{ seconds: number; best: number }>('alphas.py', {
    qrels: byQuery((i) => queries[i].grades),
    runs: (['dense', 'lexical'] as const).map((side) =>
      byQuery((i) => all[i][side].union.map(({ id, score }) => [id, score])),
    ),
  });
  printRace('101 alphas', 's', { value: ms / 1000, quality: `nDCG@10 ${best.toFixed(3)}` }, [
    { name: 'ranx', value: theirs.seconds, quality: theirs.best.toFixed(3) },
  ]);
}
