// Searches the sample while `npm start` is running: npx tsx examples/client.ts "the stick is dead"
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import type { AppRouter } from '@tandem/server';
import { createTRPCClient, httpLink } from '@trpc/client';

const key = readFileSync(`${process.env.TANDEM_HOME ?? `${homedir()}/.tandem`}/admin.key`, 'utf8').trim();
const tandem = createTRPCClient<AppRouter>({
  links: [httpLink({ url: 'http://127.0.0.1:4180/trpc', headers: { authorization: `Bearer ${key}` } })],
});

const { hits, method } = await tandem.search.query({ collection: 'sample', query: process.argv[2], limit: 3 });
for (const { id, score, passage } of hits) console.log(method, score.toFixed(3), id, passage);
