import { hash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { idsOf, LIMITS } from '@tandem/contracts';
import { clientOf, Home, tinyModel } from '@tandem/testing';
import { afterAll, describe, expect, test } from 'vitest';

const home = new Home({ NODE_OPTIONS: '--max-old-space-size=1024' });
const { api, url, stop } = await home.serve('serve');
afterAll(() => stop());

const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const send = (path, body?, key = home.key) =>
  fetch(url + path, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body: typeof body === 'object' ? JSON.stringify(body) : body,
  });
const codeOf = (call) =>
  call.then(
    () => 'OK',
    ({ data }) => data.code,
  );
const create = (collection) => api.collections.create.mutate({ collection, model: 'none', language: 'en' });

await create('wide');
const wideIds = times(20, (i) => `d${i + 10}`);
await api.documents.upsert.mutate({
  collection: 'wide',
  documents: wideIds.map((id) => ({ id, fields: { text: 'common' }, attributes: { blob: id.padEnd(1.9e6, 'x') } })),
});

describe('large documents', () => {
  const [collection, query] = ['wide', 'common'];

  test('fill a usual page, and a response that would be too large is refused with what to do', async () => {
    expect((await api.search.query({ collection, query })).hits).toHaveLength(10);
    const queries = times(LIMITS.batchQueries, () => query);
    await expect(api.searchBatch.query({ collection, queries })).rejects.toThrow('content: false');
    expect((await send('/api/search', { collection, query, limit: 20 })).status).toBe(413);
    expect(await codeOf(api.documents.getMany.query({ collection, ids: wideIds }))).toBe('PAYLOAD_TOO_LARGE');
    expect(await codeOf(api.search.query({ collection, query, limit: 1, facets: ['blob'] }))).toBe('PAYLOAD_TOO_LARGE');
    expect((await api.search.query({ collection, query, limit: 20, content: false })).hits).toHaveLength(20);
    expect((await api.answer.query({ collection, query, limit: 20 })).passages).toHaveLength(20);
  });

  test('count together over the calls of a batch', async () => {
    const path = `/trpc/${times(30, () => 'documents.get').join()}?batch=1`;
    const answers = await (await send(path, { ...times(30, () => ({ collection, id: 'd10' })) })).json();
    const codes = answers.map(({ error }) => error?.data.code ?? 'OK');
    expect(new Set(codes)).toEqual(new Set(['OK', 'PAYLOAD_TOO_LARGE']));
    expect(codes.filter((code) => code === 'OK')).toHaveLength(Math.floor(LIMITS.responseCharacters / 1.9e6));
  });

  test('are listed whole, in pages that end by size', async () => {
    const pages = [];
    let cursor;
    do {
      const page = await api.documents.list.query({ collection, cursor, limit: 1000 });
      pages.push(idsOf(page.items));
      cursor = page.nextCursor;
    } while (cursor);
    expect(pages.map(({ length }) => length)).toEqual([4, 4, 4, 4, 4]);
    expect(pages.flat()).toEqual(wideIds);
  });

  test('are refused over the limit, whether the text is in fields, in attributes or in their names', async () => {
    const long = 'x'.repeat(1.1e6);
    const names = Object.fromEntries(times(1100, (i) => [`${i}`.padEnd(1000), true]));
    for (const attributes of [{ a: long }, { a: ['b', long] }, names])
      await expect(
        api.documents.upsert.mutate({ collection, documents: [{ id: 'a', fields: { text: long }, attributes }] }),
      ).rejects.toThrow('documents[0].attributes: hold more than 2000000 characters');
  });
});

test('a short search overtakes a long batch of the same key', async () => {
  const ended = [];
  const queries = times(12, () => 'common');
  const batch = api.searchBatch.query({ collection: 'wide', queries, limit: 20, content: false });
  const searches = async () => {
    for (let i = 0; i < 3; i++) await api.search.query({ collection: 'wide', query: 'absent' });
  };
  await Promise.all([batch.then(() => ended.push('batch')), searches().then(() => ended.push('searches'))]);
  expect(ended).toEqual(['searches', 'batch']);
});

describe('a body', () => {
  test('with more values than the heap could hold is refused unparsed, over tRPC and REST', async () => {
    const lists = `[${times(40, () => `[${'[],'.repeat(90_000)}[]]`).join()}]`;
    for (const path of ['/trpc/fuse', '/api/fuse']) {
      const response = await send(path, lists);
      expect([response.status, (await response.json()).message]).toEqual([413, 'The request has over 3000000 values.']);
    }
  });

  test('is not parsed for a caller without a key', async () => {
    const headers = { 'content-type': 'application/json', 'x-tandem-dashboard': '1' };
    const body = JSON.stringify({ pad: 'x'.repeat(20_000) });
    expect((await fetch(`${url}/session`, { method: 'DELETE', headers, body })).status).toBe(413);
  });

  test('with very many faults is refused for the first', async () => {
    const filter = { or: times(200, () => ({ field: 'a', in: times(LIMITS.filterValues, () => null) })) };
    await expect(api.search.query({ collection: 'wide', query: 'a', filter })).rejects.toThrow('filter.or[0].in[0]: ');
  });

  test('of no stated length is read like any other', async () => {
    const headers = { authorization: `Bearer ${home.key}`, 'content-type': 'application/json' };
    const sent = request(`${url}/api/fuse`, { method: 'POST', headers });
    sent.write('{"lists":[{"hits":[{"id":"é",');
    const response = await new Promise((resolve) => sent.on('response', resolve).end('"score":1}]}]}'));
    expect(idsOf(JSON.parse(Buffer.concat(await response.toArray()).toString()).hits)).toEqual(['é']);
  });
});

test.each(['a\0b', 'a\ud800b'])('%j is never an internal error', async (odd) => {
  const collection = 'wide';
  const refused = [
    api.documents.list.query({ collection, cursor: odd }),
    api.documents.list.query({ collection, prefix: odd }),
    api.judgments.list.query({ collection, cursor: odd }),
    api.collections.create.mutate({ collection: 'odd', model: 'none', fields: [odd] }),
    api.collections.create.mutate({ collection: 'odd', model: { name: odd, files: {} } }),
    api.keys.create.mutate({ name: odd }),
  ];
  expect(await Promise.all(refused.map(codeOf))).toEqual(refused.map(() => 'BAD_REQUEST'));
  const filter = { field: odd, eq: odd };
  expect((await api.search.query({ collection, query: 'common', filter, facets: [odd] })).matched).toBe(0);
});

describe('an artifact', async () => {
  const writerOf = async (...collections) =>
    (await api.keys.create.mutate({ name: 'writer', scope: 'write', collections })).secret;
  const [owner, stranger] = [await writerOf('ours'), await writerOf('theirs')];
  const upload = async (key, body) =>
    (
      await (
        await fetch(`${url}/artifacts`, { method: 'POST', headers: { authorization: `Bearer ${key}` }, body })
      ).json()
    ).key;
  const statusOf = async (artifact, key) => (await send(`/artifacts/${artifact}`, undefined, key)).status;

  test("is missing to every key but its uploader's, wherever a hash can be given", async () => {
    const text = '{"id":"a","text":"secret"}\n';
    const key = await upload(owner, text);
    expect(key).toBe(hash('sha256', text));
    expect(await (await send(`/artifacts/${key}`, undefined, owner)).text()).toBe(text);
    expect([await statusOf(key, stranger), await statusOf(key, await writerOf())]).toEqual([404, 404]);

    const [client, collection] = [clientOf(url, stranger), 'theirs'];
    const [files, model] = [[{ name: 'a.jsonl', key }], { name: 'm', files: { 'config.json': key } }];
    const { importId } = await client.imports.begin.mutate();
    const calls = [
      client.files.preview.query({ files }),
      client.collections.create.mutate({ collection, model }),
      client.imports.commit.mutate({ importId, collection, settings: { model } }),
    ];
    expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => 'NOT_FOUND'));
    const own = [{ name: 'b.jsonl', key: await upload(stranger, '{"id":"b","text":"mine"}\n') }];
    for (const input of [{ files }, { files: own, settings: { model } }]) {
      const response = await fetch(`${url}/trpc/files.import?batch=1`, {
        method: 'POST',
        headers: {
          authorization: `Bearer ${stranger}`,
          'content-type': 'application/json',
          'trpc-accept': 'application/jsonl',
        },
        body: JSON.stringify({ 0: { collection, ...input } }),
      });
      expect(await response.text()).toContain(`Artifact ${key} is missing.`);
    }

    // Naming a field after the hash puts it in a release, but not as an artifact.
    await client.collections.create.mutate({ collection, model: 'none', language: 'en', fields: [key] });
    expect(await statusOf(key, stranger)).toBe(404);
    expect(await statusOf(await upload(stranger, text), stranger)).toBe(200);
  });

  test('of a release is open to the keys that reach its collection', async () => {
    const folder = await tinyModel({ words: ['a', 'b'] });
    const files = {};
    for (const path of readdirSync(folder, { recursive: true }).filter((name) => name.includes('.')))
      files[path] = await upload(owner, readFileSync(`${folder}/${path}`));
    await clientOf(url, owner).collections.create.mutate({ collection: 'ours', model: { name: 'tiny', files } });
    const keys = [await writerOf('ours'), home.key, stranger];
    expect(await Promise.all(keys.map((key) => statusOf(files['model.safetensors'], key)))).toEqual([200, 200, 404]);
  });

  test('goes to the disk as it arrives, and leaves nothing if its upload breaks off', async () => {
    const partials = () => readdirSync(`${home.folder}/artifacts`).filter((name) => name.startsWith('.partial'));
    const headers = { authorization: `Bearer ${owner}`, 'content-length': 2 ** 30 };
    const sent = request(`${url}/artifacts`, { method: 'POST', headers }).on('error', () => {});
    sent.write('the start');
    await expect
      .poll(() => partials().map((name) => readFileSync(`${home.folder}/artifacts/${name}`, 'utf8')))
      .toContain('the start');
    sent.destroy();
    await expect.poll(partials).toEqual([]);
  });

  test('that is damaged is reported, and not sent', async () => {
    const key = await upload(owner, 'whole');
    writeFileSync(`${home.folder}/artifacts/${key}`, 'rotten');
    expect((await (await send(`/artifacts/${key}`, undefined, owner)).json()).message).toContain('is damaged');
  });
});
