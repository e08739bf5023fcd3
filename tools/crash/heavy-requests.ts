// The heaviest requests that the limits allow, and some just past them. Each runs against a server of the caller's.
import { type ClientRequest, request } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '@tandem/contracts';

export interface Target {
  url: string;
  key: string;
  adminKey: string;
}

/** Each resolves to the statuses that it met. */
type Heavy = (target: Target) => Promise<number[]>;

export function times<T>(count: number, make: (i: number) => T): T[] {
  return Array.from({ length: count }, (_, i) => make(i));
}

function open(url: string, key: string, headers: object = {}): { outgoing: ClientRequest; status: Promise<number> } {
  const outgoing = request(url, {
    method: 'POST',
    agent: false,
    headers: {
      authorization: `Bearer ${key}`,
      'content-type': 'application/json',
      connection: 'keep-alive',
      ...headers,
    },
  });
  const status = new Promise<number>((resolve) =>
    outgoing
      .on('error', () => resolve(0))
      .on('response', (response) => response.resume().on('close', () => resolve(response.statusCode!))),
  );
  return { outgoing, status: status.finally(() => outgoing.destroy()) };
}

/** The status, or 0 if the connection failed. The response is read and dropped. */
export function post({ url, key }: Omit<Target, 'adminKey'>, path: string, input: object | string): Promise<number> {
  const { outgoing, status } = open(`${url}/trpc/${path}`, key);
  outgoing.end(typeof input === 'string' ? input : JSON.stringify(input));
  return status;
}

function call(path: string, input: () => object | string, copies = 1): Heavy {
  return (target) => {
    const body = input();
    return Promise.all(times(copies, () => post(target, path, body)));
  };
}

function inSequence(count: number, path: string, input: (i: number) => object): Heavy {
  return async (target) => {
    const statuses = [];
    for (let i = 0; i < count; i++) statuses.push(await post(target, path, input(i)));
    return statuses;
  };
}

function upsert(text: () => string, attributes?: object): Heavy {
  return call('documents.upsert', () => ({
    collection: 'odd',
    documents: [{ id: 'odd', fields: { text: text() }, attributes }],
  }));
}

export function word(i: number): string {
  return [...i.toString(26)].map((digit) => String.fromCharCode(97 + parseInt(digit, 26))).join('');
}

const queries = times(LIMITS.batchQueries, (i) => `common ${word(1000 + i)}`);
const longQueries = times(LIMITS.batchQueries, (i) => times(1600, (j) => word(1000 + i + j)).join(' '));
const wideBatch = { collection: 'wide', queries };
const numeric = (count: number): object => ({ or: times(count, (i) => ({ field: 'text', gt: i })) });
const fused = (score: unknown): object => ({
  limit: 10_000,
  lists: times(LIMITS.fusedLists, (i) => ({ hits: times(10_000, (j) => ({ id: `${i}-${j}`, score })) })),
});

async function unfinishedBodies(target: Target): Promise<number[]> {
  const held = times(LIMITS.requestsAtOnce, () =>
    open(`${target.url}/trpc/fuse`, target.key, { 'content-length': 100 }),
  );
  for (const { outgoing } of held) outgoing.write('{');
  await sleep(2000);
  const listed = await post({ ...target, key: target.adminKey }, 'keys.list', {});
  return [listed, ...(await Promise.all(held.map(({ status }) => status)))];
}

async function upload({ url, key }: Target): Promise<number[]> {
  const { outgoing, status } = open(`${url}/artifacts`, key, { 'content-type': 'application/octet-stream' });
  const mebibyte = Buffer.alloc(2 ** 20, 'x');
  await pipeline(Readable.from(times(2047, () => mebibyte)), outgoing);
  return [await status];
}

export const HEAVY_REQUESTS: Record<string, Heavy> = {
  '256 queries over ten documents of 1.9M characters': call('searchBatch', () => wideBatch),
  'The same, 64 at once': call('searchBatch', () => wideBatch, 64),
  'The same as 256 calls in one request': call(`${times(256, () => 'search').join()}?batch=1`, () => ({
    ...times(256, () => ({ collection: 'wide', query: 'common' })),
  })),
  'Those ten documents by id, 64 at once': call(
    'documents.getMany',
    () => ({ collection: 'wide', ids: times(10, String) }),
    64,
  ),
  'A facet on their attribute': call('search', () => ({ collection: 'wide', query: 'common', facets: ['blob'] })),
  '60 batches of new words of 10,000 characters': inSequence(60, 'searchBatch', (i) => ({
    collection: 'many',
    queries: times(LIMITS.batchQueries, (j) => word(256 * i + j).padEnd(LIMITS.queryCharacters, 'x')),
  })),
  'A letter with 200,000 marks': upsert(() => `a${'\u0316\u0301'.repeat(100_000)}`),
  'A letter with 2M marks': upsert(() => `a${'\u0316\u0301'.repeat(999_999)}`),
  'A document of 300,000 different words': upsert(() => times(300_000, (i) => word(500_000 + i)).join(' ')),
  'A document of 2M Chinese characters': upsert(() =>
    times(2e6, (i) => String.fromCharCode(0x4e00 + ((i * i) % 499))).join(''),
  ),
  'Its highlights, 16 at once': call('search', () => ({ collection: 'odd', query: '一丁', highlight: true }), 16),
  'A 30M-character attribute': upsert(() => 'a', { blob: 'x'.repeat(30e6) }),
  '512 bodies that never end': unfinishedBodies,
  '256 queries at limit 1,000': call('searchBatch', () => ({ collection: 'many', queries, limit: 1000 })),
  'The same for ids only': call('searchBatch', () => ({ collection: 'many', queries, limit: 1000, content: false })),
  '256 queries of 1,600 words': call('searchBatch', () => ({
    collection: 'many',
    queries: longQueries,
    content: false,
  })),
  'One word 1,400 times, explained at limit 1,000': call('search', () => ({
    collection: 'many',
    query: 'common '.repeat(1400),
    limit: 1000,
    explain: true,
  })),
  '32 numeric clauses on a text field': call('search', () => ({
    collection: 'many',
    query: 'common',
    filter: numeric(32),
  })),
  '255 of them': call('search', () => ({ collection: 'many', query: 'common', filter: numeric(255) })),
  '255 clauses of 10,000 values': call('search', () => ({
    collection: 'many',
    query: 'common',
    filter: { or: times(255, (i) => ({ field: 'id', in: times(LIMITS.filterValues, (j) => i * 1e4 + j) })) },
  })),
  '`fuse` at its limits': call('fuse', () => fused(1)),
  'The same with every score wrong': call('fuse', () => fused('high')),
  '60 MiB of empty lists': call('fuse', () => `[${'[],'.repeat(20 * 2 ** 20)}[]]`),
  '2,000 sign-in links': inSequence(2000, 'keys.link', () => ({})),
  'An upload of 2 GiB': upload,
};
