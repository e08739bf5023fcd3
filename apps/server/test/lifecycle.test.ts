// What happens to releases, keys and storage as a collection is changed, damaged and deleted. The server is in this process.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { idsOf, searchOptionsSchema } from '@tandem/contracts';
import { openEngine } from '@tandem/engines';
import { startServer } from '@tandem/server';
import { openPrivateDatabase, openStore } from '@tandem/store';
import { clientOf, folderWith, tinyModel } from '@tandem/testing';
import { startTrainer } from '@tandem/trainer';
import pg from 'pg';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { Catalog } from '../src/catalog';
import { completeSettings, firstRelease } from '../src/first-release';
import { Reranker } from '../src/reranker';

const database = await openPrivateDatabase(folderWith());
const services = { databaseUrl: database.url, artifacts: folderWith() };
const store = await openStore(services);
const sql = new pg.Pool({ connectionString: database.url });
const server = await startServer(services, { host: '127.0.0.1', port: 0, apiKey: 'admin', preload: false });
const api = clientOf(server.url, 'admin');
afterAll(async () => {
  await Promise.all([server.close(), store.close(), sql.end()]);
  await database.close();
});

const WAIT = { timeout: 120_000 };
const document = (id, text = 'w1') => ({ id, fields: { text } });

/** A first release, with a tiny encoder of these words if any are given. */
async function specWith(words) {
  const files = {};
  const folder = words && (await tinyModel({ words }));
  for (const path of folder ? readdirSync(folder, { recursive: true }).filter((path) => path.includes('.')) : [])
    files[path] = await store.artifacts.put(readFileSync(`${folder}/${path}`));
  const model = words ? { name: 'tiny', files } : 'none';
  return firstRelease(store.artifacts, await completeSettings({ model, fields: ['text'], language: 'en' }, []));
}

/** A collection in which each of these releases has been live in turn. */
async function collectionOf(name, first, ...later) {
  await store.collections.create(name, first);
  const { id } = await store.collections.named(name);
  for (const spec of later) {
    await store.indexes.add(id, spec);
    const outcome = { spec, report: {}, decide: () => ({ promoted: true, message: '' }) };
    await store.runs.publish(await store.runs.create(id, {}), outcome);
  }
  return id;
}

const [lexical, dense] = [await specWith(), await specWith(['w1', 'w2'])];
const liveOf = async (collection) => (await api.collections.get.query({ collection })).live;

test('a rollback goes only to the release that its caller names, and only once', async () => {
  const collection = 'twice';
  await collectionOf(collection, lexical, lexical, lexical);
  await expect(api.releases.rollback.mutate({ collection, release: 1 })).rejects.toMatchObject({
    data: { code: 'CONFLICT' },
  });
  const calls = await Promise.allSettled([1, 2].map(() => api.releases.rollback.mutate({ collection, release: 2 })));
  expect(calls.map(({ value, reason }) => value?.live ?? reason.message).sort()).toEqual([
    2,
    'Release 2 of "twice" is already live. Nothing was changed.',
  ]);
  expect(await api.releases.rollback.mutate({ collection })).toEqual({ live: 1 });
});

test('a promotion whose caller hangs up behind a long write does not go live after it', async () => {
  const collection = 'left';
  const id = await collectionOf(collection, lexical, lexical);
  const writer = await sql.connect();
  await writer.query(`BEGIN; SELECT FROM "Collection" WHERE id = ${id} FOR NO KEY UPDATE`);
  const hangUp = new AbortController();
  const call = api.releases.promote.mutate({ collection, release: 1 }, hangUp).catch((error) => error);
  const sessions = async (where) => (await sql.query(`SELECT FROM pg_stat_activity WHERE ${where}`)).rowCount;
  await expect.poll(() => sessions(`wait_event_type = 'Lock'`), WAIT).toBe(1);
  hangUp.abort();
  await call;
  await liveOf(collection);
  await writer.query('COMMIT').finally(() => writer.release());
  // This queues behind the promotion for the collection's lock.
  await api.documents.upsert.mutate({ collection, documents: [document('a')] });
  expect(await liveOf(collection)).toBe(2);
});

test('with no trainer, a release that lacks vectors is refused, and one that lacks none is not', async () => {
  const collection = 'alone';
  await collectionOf(collection, dense, lexical);
  await sql.query(`UPDATE "Collection" SET live = 1, history = '{2}' WHERE name = 'alone'`);
  await api.documents.upsert.mutate({ collection, documents: [document('a')] });
  await api.releases.promote.mutate({ collection, release: 2 });
  for (const call of [
    () => api.releases.promote.mutate({ collection, release: 1 }),
    () => api.releases.rollback.mutate({ collection }),
  ])
    await expect(call()).rejects.toThrow('no trainer is running');
  expect(await liveOf(collection)).toBe(2);
  await api.documents.delete.mutate({ collection, ids: ['a'] });
  expect(await api.releases.rollback.mutate({ collection })).toEqual({ live: 1 });
});

test.each(['promote', 'rollback'])(
  'with the live checkpoint damaged, search says what to do, and writes and %s work',
  async (way) => {
    const [collection, damaged] = [`damaged-${way}`, await specWith(['w1', way, 'w3'])];
    await collectionOf(collection, lexical, damaged);
    const path = `${services.artifacts}/${damaged.encoder.files['tokenizer.json']}`;
    if (way === 'promote') writeFileSync(path, 'rot');
    else rmSync(path);
    await expect(api.search.query({ collection, query: 'w1' })).rejects.toThrow(
      /Release 2 of .* cannot be loaded. Artifact \w+ is (damaged|missing). Go back with tandem rollback/,
    );
    await api.documents.upsert.mutate({ collection, documents: [document('a')] });
    await api.releases[way].mutate({ collection, release: 1 });
    expect(await api.search.query({ collection, query: 'w1' })).toMatchObject({ release: 1, hits: [{ id: 'a' }] });
  },
);

test('deleting a collection takes its name from the keys that were limited to it', async () => {
  const clientFor = async (...collections) =>
    clientOf(server.url, (await api.keys.create.mutate({ name: 'limited', scope: 'write', collections })).secret);
  const [only, both, later, all] = [
    await clientFor('help'),
    await clientFor('help', 'faq'),
    await clientFor('soon'),
    await clientFor(),
  ];
  const create = (client, collection) => client.collections.create.mutate({ collection, model: 'none' });
  const search = (client, collection) =>
    client.search.query({ collection, query: 'w1' }).then(
      () => 'OK',
      ({ data, meta }) => data?.code ?? meta.response.status,
    );
  await create(only, 'help');
  await api.collections.delete.mutate({ collection: 'help' });
  await Promise.all([create(api, 'help'), create(both, 'faq'), create(later, 'soon')]);
  const refused = expect.stringMatching(/UNAUTHORIZED|401/);
  expect(`${await search(only, 'help')}`).toEqual(refused);
  expect(`${await search(only, 'faq')}`).toEqual(refused);
  expect([await search(both, 'help'), await search(both, 'faq'), await search(all, 'help')]).toEqual([
    'FORBIDDEN',
    'OK',
    'OK',
  ]);
  expect((await api.keys.list.query()).map(({ collections, revokedAt }) => [collections, Boolean(revokedAt)])).toEqual([
    [['help'], true],
    [['faq'], false],
    [['soon'], false],
    [[], false],
  ]);
});

test('a collection that is stuck holds up no other, and a release that is loading holds up no write', async () => {
  const [stuck, free] = [await collectionOf('stuck', lexical), await collectionOf('free', dense, lexical)];
  const [stuckIndex] = await store.indexes.list(stuck);
  const memory = await openEngine({}, '');
  let waiting = 0;
  const { promise: released, resolve: release } = Promise.withResolvers();
  const stall = () => (waiting++, released);
  const engine = {
    open: (source, ...rest) => {
      const vectorsAfter = (...asked) => stall().then(() => source.vectorsAfter(...asked));
      async function* changesAfter(seq) {
        if (source.id === stuckIndex.id) await stall();
        yield* source.changesAfter(seq);
      }
      return memory.open({ ...source, vectorsAfter, changesAfter }, ...rest);
    },
  };
  const catalog = new Catalog(store, engine, new Reranker());
  onTestFinished(() => (release(), catalog.close()));
  const [, collection] = [await catalog.get('stuck'), await catalog.get('free')];
  await store.documents.write(stuck, { documents: [document('a')] });
  const compared = collection.use(async (_, number) => number, 1);
  await expect.poll(() => waiting, WAIT).toBe(2);

  const found = async () => idsOf((await collection.search(['w1'], searchOptionsSchema.parse({})))[0].hits).sort();
  await store.documents.write(free, { documents: [document('a')] });
  await catalog.written('free');
  expect(await found()).toEqual(['a']);
  await store.documents.write(free, { documents: [document('b')] });
  await expect.poll(found, WAIT).toEqual(['a', 'b']);
  release();
  expect(await compared).toBe(1);
});

test('storage follows the live documents, with nobody asking', async () => {
  const collection = 'churn';
  const id = await collectionOf(collection, dense);
  const trainer = await startTrainer(services);
  onTestFinished(() => trainer.close());
  const ids = Array.from({ length: 20 }, (_, i) => `d${i}`);
  const stored = async () => {
    const space = await store.spaces.find(id, dense);
    const { rowCount: documents } = await sql.query(`SELECT FROM "Document" WHERE "collectionId" = ${id}`);
    return { documents, vectors: space.rowCount, segments: (await store.spaces.segments.list(space.id)).length };
  };
  for (let round = 0; round < 3; round++) {
    await api.documents.upsert.mutate({ collection, documents: ids.map((id) => document(id, `w1 ${id} ${round}`)) });
    await api.collections.wait.query({ collection });
  }
  // Fewer than 32 dead vectors are left alone.
  await expect.poll(async () => (await stored()).vectors, WAIT).toBeLessThan(20 + 32);
  await api.collections.wait.query({ collection });
  expect((await api.search.query({ collection, query: 'w2', method: 'dense', limit: 50 })).hits).toHaveLength(20);
  await api.documents.delete.mutate({ collection, ids });
  await expect.poll(stored, WAIT).toEqual({ documents: 0, vectors: 0, segments: 0 });
});
