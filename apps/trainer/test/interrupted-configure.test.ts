// A configure run that is stopped while it embeds. A lock on the table of vector segments holds it there.
import { idsOf } from '@tandem/contracts';
import { openPrivateDatabase } from '@tandem/store';
import { fileWith, folderWith, Home, jsonLines, tinyModel } from '@tandem/testing';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';

const WAIT = { timeout: 120_000 };
const collection = 'shop';
const numbers = [...Array(600).keys()];
const products = numbers.map((i) => ({ id: `p${i}`, title: `item${i}`, brand: `maker${i}` }));

async function heldWhileEmbedding() {
  const database = await openPrivateDatabase(folderWith());
  const sql = new pg.Pool({ connectionString: database.url });
  onTestFinished(() => sql.end().then(() => database.close()));
  const home = new Home({
    DATABASE_URL: database.url,
    TANDEM_API_KEY: 'a-key-that-is-long-enough',
    TANDEM_LOCK_SECONDS: '2',
  });
  const { api, stop } = await home.serve('serve');
  onTestFinished(() => stop());
  const addTrainer = async () => {
    const trainer = await home.start('train-worker');
    onTestFinished(() => trainer.stop());
    return trainer;
  };
  const trainer = await addTrainer();
  const model = await tinyModel({ words: numbers.flatMap((i) => [`item${i}`, `maker${i}`]) });
  await home.run(
    'import',
    collection,
    fileWith('products.jsonl', jsonLines(products)),
    '--model',
    model,
    '--language',
    'en',
  );

  const holder = await sql.connect();
  await holder.query('BEGIN; LOCK TABLE "VectorSegment" IN SHARE MODE');
  const run = await api.configure.mutate({ collection, fields: ['title', 'brand'] });
  const blocked = `SELECT FROM pg_locks WHERE NOT granted AND relation = '"VectorSegment"'::regclass`;
  await expect.poll(async () => (await sql.query(blocked)).rowCount, WAIT).toBeGreaterThan(0);
  const letGo = () => holder.query('COMMIT').then(() => holder.release());
  const nearest = async (query) =>
    idsOf((await api.search.query({ collection, query, method: 'dense', limit: 1000 })).hits);
  return { home, api, run, trainer, addTrainer, letGo, nearest };
}

test('it outlives its trainer, and the writes made meanwhile are in the new index', async () => {
  const { home, api, run, trainer, addTrainer, letGo, nearest } = await heldWhileEmbedding();
  await trainer.stop('SIGKILL');
  await letGo();
  await api.documents.delete.mutate({ collection, ids: ['p1'] });
  await api.documents.upsert.mutate({
    collection,
    documents: [{ id: 'late', fields: { title: 'item1' }, attributes: { brand: 'maker9' } }],
  });
  await addTrainer();
  await expect
    .poll(() => api.runs.get.query({ runId: run.id }), WAIT)
    .toMatchObject({ status: 'succeeded', release: 2, promoted: true });
  await api.collections.wait.query({ collection });
  const ids = await nearest('item1 maker9');
  expect([ids[0], ids.length, ids.includes('p1')]).toEqual(['late', 600, false]);
  expect((await home.json('doctor')).problems).toEqual([]);
});

test('cancelled, it leaves the live release as it was, and a second run goes on from its vectors', async () => {
  const { home, api, run, letGo, nearest } = await heldWhileEmbedding();
  const before = await nearest('item5');
  await api.runs.cancel.mutate({ runId: run.id });
  await letGo();
  expect(await nearest('item5')).toEqual(before);
  const again = await home.json('configure', collection, '--fields', 'title,brand');
  expect(again.run).toMatchObject({ release: 2, promoted: true });
  expect(again.report.index.texts.embedded).toBeGreaterThan(0);
  expect(again.report.index.texts.embedded).toBeLessThan(600);
  expect(await nearest('item5 maker5')).toHaveLength(600);
  expect((await api.runs.get.query({ runId: run.id })).status).toBe('cancelled');
});
