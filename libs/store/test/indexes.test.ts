import { createReadStream, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { embeddedTexts, fieldNames, withFields } from '@tandem/contracts';
import { backUp, openPrivateDatabase, openStore, restore, sourceOf, textKey } from '@tandem/store';
import { folderWith } from '@tandem/testing';
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const database = await openPrivateDatabase(folderWith());
afterAll(() => database.close());

async function withClient(url, work) {
  const client = new pg.Client(url);
  await client.connect();
  return work(client).finally(() => client.end());
}

/** A store in a database of its own, which `prepare` may fill first. */
async function storeIn(name, prepare = async () => {}) {
  await withClient(database.url, (client) => client.query(`CREATE DATABASE ${name}`));
  const services = {
    databaseUrl: Object.assign(new URL(database.url), { pathname: name }).href,
    artifacts: folderWith(),
  };
  await withClient(services.databaseUrl, prepare);
  const store = await openStore(services);
  onTestFinished(() => store.close());
  return { store, services };
}

const encoder = { name: 'm', fingerprint: 'f', files: {}, precision: 'fp32', maxChunks: 1, fieldVectors: true };
const specOf = (...names) => ({
  version: 2,
  lexical: { language: 'en', analysis: 1, k1: 1.2, fields: names.map((name) => ({ name, weight: 1, b: 0.75 })) },
  encoder,
  method: 'static',
  methods: {},
  aggregation: 'concat',
});

/** Every document must have the keys of the texts that the release reads. */
async function expectKeys(store, id, spec) {
  const changes = (await Array.fromAsync((await sourceOf(store, id, spec)).changesAfter(0))).flat();
  const keysOf = ({ body }) =>
    embeddedTexts(withFields(JSON.parse(body), fieldNames(spec)), fieldNames(spec)).map(textKey);
  expect(changes.length).toBeGreaterThan(0);
  expect(changes.map(({ textKeys }) => textKeys)).toEqual(changes.map(keysOf));
}

test('each index keeps its keys as others come and go, and is pruned with its last release', async () => {
  const { store, services } = await storeIn('churn');
  const lists = [
    ['a'],
    ['b', 'c', 'd'],
    ['c'],
    ['a', 'b'],
    ['d'],
    ['d', 'a', 'c'],
    ['b'],
    ['c', 'a'],
    ['b', 'd'],
    ['a'],
    ['c', 'b'],
  ];
  await store.collections.create('c', specOf(...lists[0]));
  const { id } = await store.collections.named('c');
  const put = (name, text) =>
    store.documents.write(id, {
      documents: [{ id: name, fields: {}, attributes: { a: text, b: `${text}!`, c: name } }],
    });
  await put('untouched', 'first');
  const pruned = await sourceOf(store, id, specOf('a'));
  for (const [round, names] of [...lists.entries()].slice(1)) {
    const spec = specOf(...names);
    await put('edited', `before ${round}`);
    const index = await store.indexes.add(id, spec);
    const read = (await Array.fromAsync(store.documents.changesAfter(id, 0))).flat();
    await put('edited', `meanwhile ${round}`);
    await store.indexes.addTextKeys(index, read);
    await store.runs.publish(await store.runs.create(id, {}), { spec, report: {}, decide: () => ({ promoted: true }) });

    const releases = await store.releases.list(id);
    for (const release of releases) await expectKeys(store, id, release.spec);
    const kept = releases.map((release) => fieldNames(release.spec));
    expect((await store.indexes.list(id)).map(({ fields }) => fields)).toEqual(kept);
    const { rows } = await withClient(services.databaseUrl, (client) =>
      client.query('SELECT fields FROM "VectorSpace" ORDER BY id'),
    );
    expect(rows.map(({ fields }) => fields)).toEqual(kept);
  }
  const indexes = await store.indexes.list(id);
  expect([indexes.length, indexes.some(({ firstKey }) => firstKey === 0)]).toEqual([6, true]);
  expect(await store.indexes.inUse()).toEqual(
    expect.arrayContaining(indexes.map(({ id }) => ({ id, encoders: ['f'] }))),
  );
  await expect(Array.fromAsync(pruned.changesAfter(0))).rejects.toThrow('The index has been deleted');

  const [backup, copy] = [folderWith(), await storeIn('copy')];
  await backUp(services, store, backup);
  await restore(copy.services, copy.store, backup);
  for (const { spec } of await copy.store.releases.list(id)) await expectKeys(copy.store, id, spec);
});

test('a damaged index does not stop a backup, and a damaged release does', async () => {
  const { store, services } = await storeIn('damaged');
  const [index, weights] = [await store.artifacts.put(Buffer.of(1)), await store.artifacts.put(Buffer.of(2))];
  await store.collections.create('c', { ...specOf('a'), encoder: { ...encoder, files: { weights } } });
  const { id } = await store.collections.named('c');
  await (await sourceOf(store, id, specOf('a'))).saveIndex({ artifact: index, seq: 0 });
  writeFileSync(`${services.artifacts}/${index}`, 'damaged');
  const [backup, copy] = [folderWith(), await storeIn('mended')];
  await backUp(services, store, backup);
  await restore(copy.services, copy.store, backup);
  expect(await copy.store.artifacts.keys()).toEqual([weights]);

  writeFileSync(`${services.artifacts}/${weights}`, 'damaged');
  await expect(backUp(services, store, folderWith())).rejects.toThrow('is damaged');
});

test('a database from before indexes keeps its saved index, its vectors and what each document is found by', async () => {
  const fixture = 'apps/cli/test/fixtures/backup-1';
  const { migration, tables } = JSON.parse(readFileSync(`${fixture}/backup.json`, 'utf8'));
  const shadowed = { id: 'shadowed', fields: { text: 'body' }, attributes: { title: 'never searched' } };
  let before;
  const { store } = await storeIn('old', async (client) => {
    await client.query(
      `CREATE TABLE _prisma_migrations (id text, checksum text, migration_name text, finished_at timestamptz, applied_steps_count int)`,
    );
    for (const name of readdirSync('prisma/migrations').filter((name) => name <= migration)) {
      await client.query(readFileSync(`prisma/migrations/${name}/migration.sql`, 'utf8'));
      await client.query('INSERT INTO _prisma_migrations (migration_name) VALUES ($1)', [name]);
    }
    for (const { name, columns } of tables) {
      const copy = client.query(copyFrom(`COPY "${name}" (${columns.map(pg.escapeIdentifier).join()}) FROM STDIN`));
      await pipeline(createReadStream(`${fixture}/${name}.gz`), createGunzip(), copy);
    }
    [before] = (await client.query('SELECT * FROM "Collection"')).rows;
    await client.query(
      'INSERT INTO "Document" ("collectionId", id, seq, body, "textKeys") VALUES ($1, $2, 1, $3, $4)',
      [before.id, shadowed.id, JSON.stringify(shadowed), ['body', '', 'body'].map(textKey)],
    );
  });
  expect(before.indexArtifact).toMatch(/^\w{64}$/);
  expect(await store.indexes.list(before.id)).toHaveLength(1);
  for (const { spec } of await store.releases.list(before.id)) {
    const source = await sourceOf(store, before.id, spec);
    expect(await source.savedIndex()).toEqual({ artifact: before.indexArtifact, seq: before.indexSeq });
    expect((await source.vectorsAfter(spec.encoder.fingerprint, 0)).segments).not.toEqual([]);
    await expectKeys(store, before.id, spec);
  }
  expect((await store.documents.get(before.id, [shadowed.id]))[0].attributes).toEqual(shadowed.attributes);
});
