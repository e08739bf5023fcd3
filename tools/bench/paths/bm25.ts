import { idsOf, type Scored } from '@tandem/contracts';
import { InvertedIndex, Scorer } from '@tandem/sparse';
import { type DataSet, FIELDS } from '../data-set';
import { printRace, quality, timed } from '../measure';
import { peer } from '../peer';

export async function keywordSearch(set: DataSet): Promise<(text: string) => Scored[]> {
  const index = await InvertedIndex.open(FIELDS, 'en');
  for (const document of (await set.data()).documents) index.set(document);
  const scorer = new Scorer(index, { k1: 1.2, fields: FIELDS.map((name) => ({ name, weight: 1, b: 0.75 })) });
  return (text) => scorer.topK(scorer.terms(text, { typos: false }), 100);
}

/** The mean time from a query's text to its best 100, on one thread. */
export async function bm25(set: DataSet): Promise<void> {
  const [{ ids, texts, ...data }, search] = [await set.data(), await keywordSearch(set)];
  const [warmUp, queries] = [data.warmUp, data.timed].map((each) => each.map(({ text }) => text));
  for (let round = 0; round < 5; round++) warmUp.forEach(search);
  const [ms, lists] = await timed(() => queries.map((text) => idsOf(search(text).slice(0, 10))));
  const results = peer<Record<string, { seconds: number; rankings: string[][] }>>('bm25.py', {
    ids,
    texts,
    warmUp,
    queries,
  });
  printRace(
    'BM25 top 100',
    'ms',
    { value: ms / queries.length, quality: quality(lists, data.timed) },
    Object.entries(results).map(([name, { seconds, rankings }]) => ({
      name,
      value: (1000 * seconds) / queries.length,
      quality: quality(rankings, data.timed),
    })),
  );
}
