import { existsSync, rmSync, utimesSync } from 'node:fs';
import { openPrivateDatabase, openStore } from '@tandem/store';
import { folderWith } from '@tandem/testing';
import pg from 'pg';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const home = folderWith();
const database = await openPrivateDatabase(home);
const services = { databaseUrl: database.url, artifacts: folderWith() };
const [store, second] = await Promise.all([openStore(services), openStore(services)]);
afterAll(async () => {
  await Promise.all([store.close(), second.close()]);
  await database.close();
});

const spec = {
  version: 2,
  lexical: { language: 'en', analysis: 1, k1: 1.2, fields: [{ name: 'text', weight: 1, b: 0.75 }] },
  encoder: null,
  method: 'bm25',
  methods: {},
  aggregation: 'concat',
};
const document = (id, text = id) => ({ id, fields: { text } });

async function collection(name) {
  await store.collections.create(name, spec);
  return (await store.collections.named(name)).id;
}

async function changes(id, seq) {
  const all = [];
  for await (const page of store.documents.changesAfter(id, seq)) all.push(...page);
  return all;
}

test('the private database needs its password, and runs until its last user leaves', async () => {
  await expect(new pg.Client(database.url.replace(/:\w+@/, ':wrong@')).connect()).rejects.toThrow(
    'password authentication failed',
  );
  const other = folderWith();
  const users = await Promise.all([openPrivateDatabase(other), openPrivateDatabase(other)]);
  const isRunning = () => existsSync(`${other}/postgres/data/postmaster.pid`);
  expect(users[1].url).toBe(users[0].url);
  await users[0].close();
  expect(isRunning()).toBe(true);
  await users[1].close();
  expect(isRunning()).toBe(false);
});

test('concurrent writes each get a number of their own, and changes come back in that order', async () => {
  const id = await collection('order');
  const numbers = await Promise.all(
    Array.from({ length: 12 }, (_, i) =>
      [store, second][i % 2].documents.write(id, { documents: [document(`d${i}`)] }),
    ),
  );
  expect(numbers.toSorted((a, b) => a - b)).toEqual(Array.from({ length: 12 }, (_, i) => i + 1));
  expect(await store.documents.write(id, { documents: [document('d3')] })).toBe(12);
  await store.documents.write(id, {
    deletedIds: ['d3'],
    documents: Array.from({ length: 4500 }, (_, i) => document(`e${i}`)),
  });
  const later = await changes(id, 11);
  expect([later.length, later.find((change) => change.id === 'd3').body]).toEqual([
    numbers[3] === 12 ? 4501 : 4502,
    null,
  ]);
});

test('any text comes back as it was given', async () => {
  const id = await collection('text');
  const odd = [
    document(`'); DROP TABLE "Document"; --`, 'nul \0 half \ud800'),
    document('{a,"b"}\\', ''),
    document('NULL'),
    document('line\nand\ttab \\u0000 🌱', 'line\nand\ttab'),
  ];
  await store.documents.write(id, { documents: odd });
  expect(await store.documents.page(id, { limit: 9 })).toEqual(expect.arrayContaining(odd));
});

test('an import that fails leaves nothing, not even its collection', async () => {
  const importId = await store.imports.begin('owner');
  await store.imports.append(importId, { documents: [document('a')], queries: [{ id: 'q', text: 'q' }] });
  await store.imports.append(importId, {
    judgments: [{ queryId: 'q', documentId: 'gone', grade: 1, source: 'qrels:4' }],
  });
  await expect(store.imports.commit(importId, { name: 'failed', spec }, {})).rejects.toThrow(
    'qrels:4: query "q" is judged on the document "gone"',
  );
  expect(await store.collections.find('failed')).toBeNull();
  await store.imports.commit(importId, { name: 'failed', spec }, { allowAbsent: true });
  expect(await store.collections.counts((await store.collections.named('failed')).id)).toEqual({
    documents: 1,
    queries: 1,
    judgments: 1,
  });
});

test('a run publishes once, and not at all after it is cancelled', async () => {
  const id = await collection('runs');
  const outcome = { spec, report: {}, decide: () => ({ promoted: true, message: '' }) };
  const run = await store.runs.create(id, {});
  await expect(store.runs.create(id, {})).rejects.toThrow('is still tuning');
  await Promise.all([store.runs.publish(run, outcome), second.runs.publish(run, outcome)]);
  const cancelled = await store.runs.create(id, {});
  await store.runs.end(cancelled.id, 'cancelled');
  await store.runs.publish(cancelled, outcome);
  expect((await store.releases.list(id)).length).toBe(2);
  expect(await store.collections.get(id)).toMatchObject({ live: 2, history: [1] });
});

test('a logged query is forgotten after its days', async () => {
  const collectionId = await collection('log');
  await store.log.retain(collectionId, 2);
  await store.log.add(['old', 'new'].map((key) => ({ collectionId, key, text: key, documentId: '', count: 1 })));
  const client = new pg.Client(database.url);
  await client.connect();
  await client.query(`UPDATE "LoggedQuery" SET "lastAt" = "lastAt" - interval '49 hours' WHERE key = 'old'`);
  expect(await store.log.top(collectionId, 9)).toMatchObject([{ text: 'new' }]);
  await store.log.expire();
  expect((await client.query('SELECT text FROM "LoggedQuery"')).rows).toEqual([{ text: 'new' }]);
  await client.end();
});

test('unused artifacts go once they are old, unless another installation shares their folder', async () => {
  const [old, young, used] = await Promise.all(
    ['old', 'young', 'used'].map((text) => store.artifacts.put(Buffer.from(text))),
  );
  const [index] = await store.indexes.list(await collection('artifacts'));
  await store.indexes.save(index.id, { artifact: used, seq: 0 });
  for (const key of [old, used]) utimesSync(`${services.artifacts}/${key}`, 0, 0);
  await store.artifacts.claim('another');
  await store.collectArtifacts();
  const kept = async () => (await store.artifacts.keys()).filter((key) => [old, young, used].includes(key)).sort();
  expect(await kept()).toHaveLength(3);
  rmSync(`${services.artifacts}/.owner-another`);
  await store.collectArtifacts();
  expect(await kept()).toEqual([young, used].sort());
});

test('an import that was left open spares only the artifacts that may be its own, and only for an hour', async () => {
  const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000);
  const [older, uploaded] = await Promise.all(
    ['older', 'uploaded'].map((text) => store.artifacts.put(Buffer.from(text))),
  );
  utimesSync(`${services.artifacts}/${older}`, 0, minutesAgo(600));
  utimesSync(`${services.artifacts}/${uploaded}`, 0, minutesAgo(130));
  const importId = await store.imports.begin('owner');
  const client = new pg.Client(database.url);
  await client.connect();
  onTestFinished(() => client.end());
  const keptIfUsed = async (minutes) => {
    const times = [minutesAgo(120), minutesAgo(minutes)].map((time) => time.toISOString());
    await client.query('UPDATE "Import" SET "createdAt" = $1, "usedAt" = $2 WHERE id = $3', [...times, importId]);
    await store.collectArtifacts();
    return (await store.artifacts.keys()).filter((key) => key === older || key === uploaded);
  };
  expect(await keptIfUsed(5)).toEqual([uploaded]);
  expect(await keptIfUsed(65)).toEqual([]);
  await keptIfUsed(25 * 60);
  await expect(store.imports.use(importId, 'owner')).rejects.toThrow('no open import');
});
