import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { LIMITS } from '@tandem/contracts';
import { clientOf, fileWith, Home } from '@tandem/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { appRouter } from '../src/routers';

const home = new Home({ TANDEM_LOG_LEVEL: 'info', TANDEM_REQUESTS_AT_ONCE: '8', TANDEM_CALLS_PER_SECOND: '500' });
const { api, url, output, stop } = await home.serve('serve');
afterAll(() => stop());
for (const name of ['mine', 'theirs']) await home.run('import', name, 'examples/sample', '--model', 'none');
const { id: runId } = await api.runs.start.mutate({ collection: 'theirs' });

const bearer = (key) => ({ authorization: `Bearer ${key}` });
const post = (path, headers, body) =>
  fetch(url + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
const newKey = async (scope, collections = []) =>
  (await api.keys.create.mutate({ name: `a ${scope} key`, scope, collections })).secret;
const procedures = Object.entries(appRouter._def.procedures).map(([path, { _def }]) => ({ path, ..._def }));

/** The code of the error that a call ends in. A subscription's is in its stream. */
async function refusal({ path, type }, key, input) {
  const response = await (type === 'subscription'
    ? fetch(`${url}/trpc/${path}?input=${encodeURIComponent(JSON.stringify(input))}`, { headers: bearer(key) })
    : post(`/trpc/${path}`, bearer(key), input));
  return /"code":"(\w+)"/.exec(await response.text())?.[1];
}

describe('every procedure and subscription', () => {
  test('refuses a call with no key, a wrong one or a revoked one', async () => {
    const revoked = await api.keys.create.mutate({ name: 'old', scope: 'admin' });
    await home.run('keys', 'revoke', `${revoked.id}`);
    expect(procedures.length).toBeGreaterThan(40);
    for (const procedure of procedures) {
      const codes = await Promise.all(['', 'wrong', revoked.secret].map((key) => refusal(procedure, key, {})));
      expect([procedure.path, ...codes]).toEqual([procedure.path, 'UNAUTHORIZED', 'UNAUTHORIZED', 'UNAUTHORIZED']);
    }
  });

  test('is open to a narrower scope only if it is listed here', async () => {
    const openTo = async (key) => {
      const open = [];
      // No schema takes this input, so nothing is changed.
      for (const procedure of procedures)
        if ((await refusal(procedure, key, { stray: 1 })) !== 'FORBIDDEN') open.push(procedure.path);
      return open;
    };
    const [search, write] = [await openTo(await newKey('search')), await openTo(await newKey('write'))];
    expect(search.join(' ')).toBe(
      'answer collections.list collections.get collections.wait collections.onEmbedding documents.get documents.getMany feedback fuse keys.link releases.methods search searchBatch',
    );
    expect(
      procedures
        .map(({ path }) => path)
        .filter((path) => !write.includes(path))
        .join(' '),
    ).toBe(
      'collections.delete configure keys.list keys.create keys.revoke log.retain releases.promote releases.rollback runs.start runs.cancel system.traffic system.queues system.trainers',
    );
  });

  test('keeps a limited key from other collections, their runs and what belongs to all', async () => {
    const key = await newKey('admin', ['mine']);
    const open = [];
    for (const procedure of procedures) {
      const keys = Object.keys(procedure.inputs[0]?.shape ?? {});
      const input = keys.includes('runId')
        ? { runId }
        : { collection: keys.includes('collection') ? 'theirs' : 'mine' };
      if ((await refusal(procedure, key, input)) !== 'FORBIDDEN') open.push(procedure.path);
    }
    // `keys.create` and `keys.revoke` are refused before their input is read.
    expect(open.join(' ')).toBe(
      'collections.list files.preview fuse imports.begin imports.append imports.inspect imports.abort keys.link models.download',
    );
    expect((await clientOf(url, key).collections.list.query()).map(({ name }) => name)).toEqual(['mine']);
  });
});

describe("the dashboard's session", () => {
  const own = { 'x-tandem-dashboard': '1' };
  const signIn = async (kind, secret) => (await post('/session', own, { kind, secret })).headers.get('set-cookie');
  const statusWith = async (headers) => (await post('/trpc/collections.list', headers, {})).status;

  test('is a strict cookie that counts only beside a header of its own, and ends with its key', async () => {
    const { id, secret } = await api.keys.create.mutate({ name: 'viewer' });
    expect((await post('/session', {}, { kind: 'key', secret })).status).toBe(403);
    expect(await signIn('key', 'wrong')).toBeNull();
    const set = await signIn('key', secret);
    expect(set).toMatch(/HttpOnly; SameSite=Strict/);
    const cookie = set.split(';')[0];
    expect([
      await statusWith({ cookie, ...own }),
      await statusWith({ cookie }),
      await statusWith(bearer(cookie.split('=')[1])),
    ]).toEqual([200, 401, 401]);
    await api.keys.revoke.mutate({ id });
    expect(await statusWith({ cookie, ...own })).toBe(401);
  });

  test('and its links are bounded for each key, in number and in rate', async () => {
    const secret = await newKey('search');
    const links = [];
    for (let i = 0; i <= LIMITS.links; i++)
      links.push((await clientOf(url, secret).keys.link.mutate()).path.split('=')[1]);
    expect(await signIn('link', links[0])).toBeNull();
    expect(await signIn('link', links[1])).not.toBeNull();

    const key = await newKey('search');
    const cookies = [];
    for (let i = 0; i < LIMITS.signInsPerMinute; i++) cookies.push((await signIn('key', key)).split(';')[0]);
    expect((await post('/session', own, { kind: 'key', secret: key })).status).toBe(429);
    expect(await refusal({ path: 'keys.link' }, key)).toBe('TOO_MANY_REQUESTS');
    const [lastEnded, firstKept] = cookies.slice(-LIMITS.sessions - 1);
    expect(await statusWith({ cookie: lastEnded, ...own })).toBe(401);
    expect(await statusWith({ cookie: firstKept, ...own })).toBe(200);
  });

  test('can be opened by a link, once, and the link is no key', async () => {
    const link = (await home.run('dashboard')).trim().split('#link=')[1];
    expect(await statusWith(bearer(link))).toBe(401);
    expect((await Promise.all([signIn('link', link), signIn('link', link)])).filter(Boolean)).toHaveLength(1);
  });
});

test('REST answers as tRPC does, under the same checks, and describes itself', async () => {
  const [headers, input] = [bearer(await newKey('search')), { collection: 'mine', query: 'E12', limit: 1 }];
  expect(await (await post('/api/search', headers, input)).json()).toEqual(await api.search.query(input));
  const failures = await Promise.all([
    post('/api/search', {}, input),
    post('/api/collections/delete', headers, { collection: 'mine' }),
    post('/api/search', headers, { ...input, limit: 0 }),
  ]);
  expect(failures.map(({ status }) => status)).toEqual([401, 403, 400]);
  expect((await failures[2].json()).message).toMatch(/^limit: /);

  const document = await (await fetch(`${url}/api/openapi.json`, { headers })).json();
  expect(document.components.schemas.search.required).toEqual(['collection', 'query']);
  for (const [, pointer] of JSON.stringify(document).matchAll(/"\$ref":"#\/([^"]*)"/g))
    expect(pointer.split('/').reduce((part, key) => part?.[key], document)).toBeDefined();
});

test('no caller can name a path or an address, as a model or as a file', async () => {
  for (const model of ['../../etc', '/etc/passwd', 'http://127.0.0.1:1/m', 'a/../b'])
    await expect(api.collections.create.mutate({ collection: 'new', model })).rejects.toThrow('model');
  for (const name of ['../x.csv', '/x.csv', '..'])
    await expect(api.files.preview.query({ files: [{ name, key: '0'.repeat(64) }] })).rejects.toThrow(
      'without its folder',
    );
});

test("an uploaded file's fault is named by its own name and line", async () => {
  const sent = await fetch(`${url}/artifacts`, {
    method: 'POST',
    headers: bearer(home.key),
    body: '{"id":"a","text":"b"}\n{"id":',
  });
  const files = [{ name: 'mine.jsonl', ...(await sent.json()) }];
  await expect(api.files.preview.query({ files })).rejects.toThrow(/^mine\.jsonl:2: /);
});

test('a file that unpacks without end is refused', async () => {
  const bomb = fileWith('a.jsonl.gz', gzipSync(`{"id":"a","text":"b"}\n${`${' '.repeat(2 ** 20)}\n`.repeat(70)}`));
  await expect(home.run('import', 'bomb', bomb, '--model', 'none')).rejects.toThrow('unpacks to over 200 times');
});

test('a key over its rate is refused, and no other key is', async () => {
  const [key, path] = [await newKey('search'), `/trpc/${Array(200).fill('fuse').join()}?batch=1`];
  const statuses = await Promise.all([0, 1, 2].map(async () => (await post(path, bearer(key), {})).status));
  expect(statuses).toContain(429);
  expect(await api.collections.list.query()).toHaveLength(2);
});

describe('requests whose bodies never end', () => {
  const hold = (key, count, length = 100) =>
    Array.from({ length: count }, () => {
      const headers = { ...bearer(key), 'content-type': 'application/json', 'content-length': length };
      const held = request(`${url}/trpc/fuse`, { method: 'POST', headers, agent: false }).on('error', () => {});
      held.write('{');
      return held;
    });
  const outcome = (key, input = {}) => refusal({ path: 'fuse' }, key, { lists: [{ hits: [] }], ...input });

  test("take only their key's share of the places, which comes back when they end", async () => {
    const key = await newKey('search');
    const held = hold(key, 8);
    await expect.poll(() => held.push(...hold(key, 1)) && outcome(key)).toBe('SERVICE_UNAVAILABLE');
    expect(await outcome(home.key)).toBeUndefined();
    for (const each of held) each.destroy();
    await expect.poll(() => outcome(key)).toBeUndefined();
  });

  test("take only their key's share of the memory", async () => {
    const [key, large] = [
      await newKey('search'),
      { lists: [{ hits: [{ id: 'a', score: 1, pad: 'x'.repeat(2 ** 20) }] }] },
    ];
    const held = hold(key, 3, 45 * 2 ** 20);
    await expect.poll(() => outcome(key, large)).toBe('SERVICE_UNAVAILABLE');
    expect([await outcome(key), await outcome(home.key, large)]).toEqual([undefined, undefined]);
    for (const each of held) each.destroy();
    await expect.poll(() => outcome(key, large)).toBeUndefined();
  });

  test('cannot keep an admin from revoking a key, even when they fill the server', async () => {
    const [keys, held] = [[], []];
    for (let i = 0; i < 8; i++) keys.push(await api.keys.create.mutate({ name: `holder ${i}` }));
    await expect
      .poll(() => {
        held.push(...keys.flatMap(({ secret }) => hold(secret, 1)));
        return outcome(home.key);
      })
      .toBe('SERVICE_UNAVAILABLE');
    expect(await home.run('keys')).toContain('holder 0');
    await home.run('keys', 'revoke', `${keys[0].id}`);
    expect((await post('/api/keys/revoke', bearer(home.key), { id: keys[1].id })).status).toBe(200);
    expect(await outcome(keys[0].secret)).toBe('UNAUTHORIZED');
    for (const each of held) each.destroy();
    await expect.poll(() => outcome(home.key)).toBeUndefined();
  });
});

test('health needs no key, metrics count the calls, and the log has request ids but no key or query', async () => {
  expect(await (await fetch(`${url}/readyz`)).json()).toEqual({ status: 'ready', database: 'up' });
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  const input = encodeURIComponent(JSON.stringify({ collection: 'mine', query: 'confidential' }));
  const id = (await fetch(`${url}/trpc/search?input=${input}`, { headers: bearer(home.key) })).headers.get(
    'x-request-id',
  );
  const metrics = await (await fetch(`${url}/metrics`, { headers: bearer(home.key) })).text();
  expect(metrics).toMatch(/tandem_call_duration_seconds_count\{procedure="search",code="OK"\} [1-9]/);
  await expect.poll(() => output.stderr).toContain(id);
  expect(JSON.parse(output.stderr.split('\n').find((line) => line.includes(id)))).toMatchObject({
    path: '/trpc/search',
    status: 200,
  });
  expect(output.stderr + output.stdout).not.toMatch(new RegExp(`confidential|tandem_|${home.key}`));
});

test('a bad setting stops the start, and is named without its value', async () => {
  await expect(new Home({ REDIS_URL: 'user:hunter2@host' }).run('serve')).rejects.toThrow(
    /^tandem: REDIS_URL: must start with redis:\/\/\.\n$/,
  );
});
