import { join } from 'node:path';
import type { AppRouter } from '@tandem/server';
import type { inferRouterInputs } from '@trpc/server';
import type { DataSet } from '../data-set';
import { figure, percentile, printRow, timed } from '../measure';
import { scratch } from '../peer';
import { memoryMb, runTandem, tandemCommand, withServer } from '../server-process';
import { home } from '../with-release';

const SEARCHES: [string, Partial<inferRouterInputs<AppRouter>['search']>, number?][] = [
  ['the release', {}],
  ['bm25', { method: 'bm25' }],
  ['static', { method: 'static' }],
  ['qdap-l', { method: 'qdap-l' }],
  ['dbsf-plus', { method: 'dbsf-plus' }, 30],
  ['a loose filter', { filter: { not: { field: 'id', eq: 'none' } } }],
  ['a tight filter', { filter: { field: 'title', eq: 'Oslo' } }, 30],
  ['a facet of unique values', { facets: ['id'] }, 30],
  ['a facet of one value', { facets: ['language'] }, 30],
  ['highlights', { highlight: true }],
  ['explain', { explain: true }],
  ['20 hits reranked', { rerank: true }, 8],
];

/** Medians through tRPC, one request at a time, and through the command line. */
export async function features(set: DataSet): Promise<void> {
  const [{ warmUp, timed: queries, documents }, collection] = [await set.data(), set.name];
  await set.tuned();
  const startMs = performance.now();
  await withServer(tandemCommand('serve', '--port', '0'), home, async ({ api, child }) => {
    await api.search.query({ collection, query: queries[0].text });
    printRow('From a restart to the first hits', '', figure((performance.now() - startMs) / 1000, 's'));
    for (const { text } of warmUp) await api.search.query({ collection, query: text });
    printRow('Memory after the warm-up queries', '', figure(memoryMb(child), 'MB'));
    const time = async (
      name: string,
      count: number,
      work: (query: string, i: number) => Promise<unknown>,
    ): Promise<void> => {
      const times = [];
      for (const [i, { text }] of queries.slice(0, count).entries()) times.push((await timed(() => work(text, i)))[0]);
      printRow(name, '', figure(percentile(times), 'ms'));
    };
    for (const [name, options, count = 300] of SEARCHES)
      await time(`Search: ${name}`, count, (query) => api.search.query({ collection, query, ...options }));
    await time('tandem search', 9, (query) => runTandem(home, 'search', collection, '--', query));
    await time('tandem report', 3, () => runTandem(home, 'report', collection, '--html', join(scratch, 'report.html')));
    // Only an attribute changes, so no vector is added, and the last write puts the document back.
    const [document] = documents;
    await time('An update and a search', 31, async (query, turn) => {
      await api.documents.upsert.mutate({
        collection,
        documents: [turn < 30 ? { ...document, attributes: { turn } } : document],
      });
      await api.search.query({ collection, query });
    });
  });
}
