import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { idOfText, queryKey, wordsKey } from '@tandem/contracts';
import { backUp, openPrivateDatabase, openStore, restore } from '@tandem/store';
import { folderWith } from '@tandem/testing';
import pg from 'pg';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const LAST_MIGRATION = '20270102150000_staged_batches';
const spec = {
  version: 1,
  lexical: { language: 'en', k1: 1.2, fields: [{ name: 'text', weight: 1, b: 0.75 }] },
  encoder: null,
  method: 'bm25',
  alpha: 0.5,
  leserAlpha: 0.5,
  ranges: { dense: [0, 1], lexical: [0, 1] },
  aggregation: 'concat',
};
const oldKey = (text) => wordsKey(queryKey(text));
const [fromSheet, fromGrading] = [idOfText, (text) => `q-${oldKey(text)}`];

/** Rows as they were stored before queries had keys. */
const TABLES = {
  Collection: [{ id: 1, name: 'help', history: '{}', logDays: 30, indexArtifact: null, indexSeq: 0 }],
  Release: [{ collectionId: 1, number: 1, spec: JSON.stringify(spec) }],
  Query: [
    ['own', 'frozen pipe', null, '{winter}'],
    [fromSheet('Frozen  pipe'), 'Frozen  pipe', 'test', '{pipes}'],
    [fromGrading('frozen pipe?'), 'frozen pipe?', 'train', null],
    ['vent', 'stuck vent', null, null],
    [fromSheet('Stuck vent'), 'Stuck vent', null, null],
    [fromGrading('C++ tutorial'), 'C++ tutorial', null, null],
    ['85', 'Cells divide.', 'train', null],
    ['86', 'Cells divide.', 'test', null],
  ].map(([id, text, split, tags]) => ({ collectionId: 1, id, text, split, tags })),
  Judgment: [
    ['own', 'a', 1, 'cold'],
    [fromSheet('Frozen  pipe'), 'a', 1, 'ice'],
    [fromSheet('Frozen  pipe'), 'b', 2, null],
    [fromGrading('frozen pipe?'), 'c', 0, 'off topic'],
    ['vent', 'a', 3, null],
    [fromSheet('Stuck vent'), 'a', 0, null],
    [fromSheet('Stuck vent'), 'b', 1, null],
    [fromGrading('C++ tutorial'), 'a', 2, null],
    ['85', 'a', 1, null],
    ['86', 'b', 1, null],
  ].map(([queryId, documentId, grade, reason]) => ({ collectionId: 1, queryId, documentId, grade, reason })),
  LoggedQuery: [
    { collectionId: 1, key: oldKey('C# tutorial'), documentId: '', text: 'C# tutorial', count: 4, lastAt: 'now' },
  ],
};

const database = await openPrivateDatabase(folderWith());
afterAll(() => database.close());

async function withClient(url, work) {
  const client = new pg.Client(url);
  await client.connect();
  await work(client).finally(() => client.end());
}

async function newServices() {
  const url = new URL(database.url);
  url.pathname = `/d${crypto.randomUUID().slice(0, 8)}`;
  await withClient(database.url, (client) => client.query(`CREATE DATABASE ${url.pathname.slice(1)}`));
  return { databaseUrl: url.href, artifacts: folderWith() };
}

async function opened(services) {
  const store = await openStore(services);
  onTestFinished(() => store.close());
  return store;
}

async function oldDatabase() {
  const services = await newServices();
  await withClient(services.databaseUrl, async (client) => {
    await client.query(`CREATE TABLE _prisma_migrations (
      id text, checksum text, migration_name text, finished_at timestamptz, applied_steps_count int)`);
    for (const name of readdirSync('prisma/migrations').filter((name) => name <= LAST_MIGRATION)) {
      await client.query(readFileSync(`prisma/migrations/${name}/migration.sql`, 'utf8'));
      await client.query('INSERT INTO _prisma_migrations (migration_name) VALUES ($1)', [name]);
    }
    for (const [table, rows] of Object.entries(TABLES)) {
      const columns = Object.keys(rows[0]);
      const insert = `INSERT INTO "${table}" ("${columns.join('","')}") VALUES (${columns.map((_, i) => `$${i + 1}`)})`;
      for (const row of rows) await client.query(insert, Object.values(row));
    }
  });
  return opened(services);
}

async function restored(folder) {
  const services = await newServices();
  const store = await opened(services);
  await restore(services, store, folder);
  return { services, store };
}

function oldBackup() {
  const line = (row) =>
    `${Object.values(row)
      .map((value) => value ?? '\\N')
      .join('\t')}\n`;
  const tables = Object.entries(TABLES);
  return folderWith({
    'backup.json': JSON.stringify({
      version: 1,
      migration: LAST_MIGRATION,
      tables: tables.map(([name, rows]) => ({ name, columns: Object.keys(rows[0]) })),
    }),
    ...Object.fromEntries(tables.map(([name, rows]) => [`${name}.gz`, gzipSync(rows.map(line).join(''))])),
  });
}

async function backedUpAgain() {
  const [{ services, store }, folder] = [await restored(oldBackup()), folderWith()];
  await backUp(services, store, folder);
  return (await restored(folder)).store;
}

test.each([
  ['an old database', oldDatabase],
  ['an old backup', async () => (await restored(oldBackup())).store],
  ['a new backup of an old one', backedUpAgain],
])('%s joins its twin queries, and keeps every grade', async (_, open) => {
  const store = await open();
  const grades = async () =>
    Object.fromEntries((await store.judgments.judged(1)).map(({ id, grades }) => [id, Object.fromEntries(grades)]));
  const migrated = {
    own: { a: 1, b: 2, c: 0 },
    vent: { a: 3, b: 1 },
    [fromSheet('Stuck vent')]: { a: 0 },
    [fromGrading('C++ tutorial')]: { a: 2 },
    85: { a: 1 },
    86: { b: 1 },
  };
  expect(await grades()).toEqual(migrated);
  expect((await store.collections.counts(1)).queries).toBe(6);

  // The last is the text whose usual id the stored "C++ tutorial" holds.
  const [pipe, plus, ...fresh] = await store.judgments.forTexts(1, [
    'FROZEN PIPE!',
    'c++ tutorial',
    'C# tutorial',
    'C tutorial',
  ]);
  expect(pipe).toMatchObject({ id: 'own', split: 'test', tags: ['winter', 'pipes'] });
  expect(pipe.judgments.map(({ reason }) => reason)).toEqual(['cold; ice', undefined, 'off topic']);
  expect(plus.id).toBe(fromGrading('C++ tutorial'));
  const queries = [fresh[0], { ...fresh[1], id: fromGrading('C tutorial') }].map(({ id, text }) => ({ id, text }));
  const judgments = queries.map(({ id }) => ({ queryId: id, documentId: 'a', grade: 0 }));
  await store.documents.write(1, { queries, judgments }, { allowAbsent: true });
  expect(await grades()).toEqual({ ...migrated, [fresh[0].id]: { a: 0 }, [fresh[1].id]: { a: 0 } });

  await store.log.add([
    { collectionId: 1, key: queryKey('c# tutorial'), text: 'c# tutorial', documentId: '', count: 1 },
  ]);
  expect(await store.log.top(1, 9)).toMatchObject([{ text: 'C# tutorial', count: 5 }]);
});
