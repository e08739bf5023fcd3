import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { openEngine } from '@tandem/engines';
import { expect, onTestFinished, test } from 'vitest';
import { RemoteIndex } from '../src/opensearch/cluster';
import { connect } from '../src/opensearch/requests';

/** A node on loopback. `answer` gives a status, body and headers for the nth request, or nothing to stay silent. */
async function mockNode(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, body: await text(request) });
    const [status, body, headers] = answer(requests.length, requests.at(-1)) ?? [];
    if (status)
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://admin:hunter2@127.0.0.1:${server.address().port}`;
  const [client, engine] = [connect(url), await openEngine({ openSearchUrl: url }, 'test')];
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await Promise.all([client.close(), engine.close()]);
  });
  return { url, requests, engine, index: new RemoteIndex(client, 'documents', {}) };
}

const versioned = (number, distribution = 'opensearch') =>
  mockNode((_, { path }) => [
    200,
    path === '/' ? { version: { number, distribution } } : [{ component: 'opensearch-knn' }],
  ]);
const puts = ['a', 'b', 'c'].map((key) => ({ key, version: 1, source: { key } }));
const items = (...statuses) => [
  200,
  {
    errors: statuses.some((status) => status >= 400),
    items: statuses.map((status) => ({
      index: { status, error: status >= 400 ? { reason: `why ${status}` } : undefined },
    })),
  },
];
const TOO_MANY = { error: { type: 'circuit_breaking_exception' }, status: 429 };

test.each(['2.19.3', '3.1.0'])('version %s is refused by the check, and before anything is indexed', async (number) => {
  const { engine, requests } = await versioned(number);
  const message = `needs OpenSearch 3.2 or later, and OPENSEARCH_URL is version ${number}`;
  await expect(engine.check()).rejects.toThrow(message);
  await expect(engine.open({ id: 1 }, {}, 0)).rejects.toThrow(message);
  expect(requests.map(({ path }) => path)).toEqual(['/', '/']);
});

test('later versions pass, and another product does not', async () => {
  for (const number of ['3.2.0', '3.10.1', '4.0.0-alpha1'])
    await expect((await versioned(number)).engine.check()).resolves.toBeUndefined();
  await expect((await versioned('8.15.0', null)).engine.check()).rejects.toThrow('names something else');
});

test('of a bulk request, only the items that were turned away are sent again', async () => {
  const { index, requests } = await mockNode((n) => (n === 1 ? items(201, 429, 409) : items(201)));
  await index.put(puts);
  expect(requests.map(({ body }) => body.match(/(?<="_id":")\w/g))).toEqual([['a', 'b', 'c'], ['b']]);
});

test('an item that is refused for good fails the put, with its reason', async () => {
  const { index, requests } = await mockNode(() => items(201, 400, 201));
  await expect(index.put(puts)).rejects.toThrow('OpenSearch failed: why 400');
  expect(requests).toHaveLength(1);
});

test('a whole request, or one search of several, is sent again after a 429', async () => {
  const hits = { hits: { total: { value: 7 }, hits: [] } };
  const answers = [
    [429, TOO_MANY, { 'retry-after': '0' }],
    items(201, 201, 201),
    [200, { responses: [TOO_MANY] }],
    [200, { responses: [hits] }],
  ];
  const { index, requests } = await mockNode((n) => answers[n - 1]);
  await index.put(puts);
  expect([await index.count({}), requests.length]).toEqual([7, 4]);
});

test('retries end, at once if the wait that is asked for is too long', async () => {
  const [always, later] = [
    await mockNode(() => items(429)),
    await mockNode(() => [429, TOO_MANY, { 'retry-after': '3600' }]),
  ];
  for (const { index } of [always, later]) await expect(index.put(puts.slice(0, 1))).rejects.toThrow('too busy');
  expect([always.requests.length, later.requests.length]).toEqual([5, 1]);
});

test('a wrong password is named as the cause, and not shown', async () => {
  const error = await (await mockNode(() => [401, 'Unauthorized'])).engine.check().catch((error) => error);
  expect(error.message).toContain('Check the user and password in OPENSEARCH_URL');
  expect(error.message).not.toContain('hunter2');
});

test('a node that stays silent is given up for the next', async () => {
  const [silent, working] = [await mockNode(() => undefined), await versioned('3.5.0')];
  const engine = await openEngine({ openSearchUrl: `${silent.url},${working.url}` }, 'test');
  await engine.check().finally(() => engine.close());
  expect([silent.requests.length, working.requests.length]).toEqual([1, 2]);
});
