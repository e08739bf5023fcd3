// Times each search feature through tRPC, one request at a time, against the server at TANDEM_URL:
// npm run bench:latency -- COLLECTION QUERIES_FILE [ATTRIBUTE]
import { sampleOf } from '@tandem/contracts';
import { readQueries } from '@tandem/formats';
import type { AppRouter } from '@tandem/server';
import { createTRPCClient, httpLink } from '@trpc/client';
import type { inferRouterInputs } from '@trpc/server';

const [collection, queriesFile, attribute = 'id'] = process.argv.slice(2);
const headers = { authorization: `Bearer ${process.env.TANDEM_API_KEY}` };
const api = createTRPCClient<AppRouter>({
  links: [httpLink({ url: `${process.env.TANDEM_URL}/trpc`, headers, methodOverride: 'POST' })],
});
const queries = await readQueries(queriesFile);

const CASES: [string, Partial<inferRouterInputs<AppRouter>['search']>, number?][] = [
  ['bm25', { method: 'bm25' }],
  ['dense', { method: 'dense' }],
  ['static', { method: 'static' }],
  ['qdap-s', { method: 'qdap-s' }],
  ['qdap-l', { method: 'qdap-l' }],
  ['dbsf-plus', { method: 'dbsf-plus' }, 40],
  ['release', {}],
  ['with a filter', { filter: { field: attribute, gte: '5' } }],
  ['with a facet', { facets: [attribute] }],
  ['with highlights', { highlight: true }],
  ['with explain', { explain: true }],
  ['with rerank', { rerank: true }, 10],
];

for (const [name, options, count = 200] of CASES) {
  const times: number[] = [];
  try {
    for (const { text } of sampleOf(queries, count)) {
      const startMs = performance.now();
      await api.search.query({ collection, query: text, ...options });
      times.push(performance.now() - startMs);
    }
    times.sort((a, b) => a - b);
    console.log(
      `${name}: median ${times[times.length >> 1].toFixed(1)} ms, p90 ${times[Math.floor(times.length * 0.9)].toFixed(1)} ms`,
    );
  } catch (error) {
    console.log(`${name}: ${(error as Error).message}`);
  }
}
