import { readdirSync, readFileSync } from 'node:fs';
import { Home, plantedFamilies, plantedNicknames, startRedis } from '@tandem/testing';
import { Redis } from 'ioredis';
import { afterAll, describe, expect, test } from 'vitest';

const nicknames = await plantedNicknames();
const QUICK = { learningRate: 0.003, epochs: 8, batchSize: 16, fieldVectors: true };
const ENDLESS = { learningRate: 1e-6, epochs: 100, batchSize: 2 };
const WAIT = { timeout: 200_000, interval: 50 };

const ndcg = (metrics) => metrics['ndcg@10'];
const reach = (api, runId, expected) => expect.poll(() => api.runs.get.query({ runId }), WAIT).toMatchObject(expected);
const training = { progress: { step: 'fine-tune', detail: expect.stringMatching(/step \d+/) } };

describe.each(['PostgreSQL', 'Redis'])('with the queue in %s', async (backend) => {
  const redis = backend === 'Redis' ? await startRedis() : undefined;
  const home = new Home(redis && { REDIS_URL: redis.url });
  let server = await home.serve();
  afterAll(async () => {
    await server.stop();
    redis?.stop();
  });
  const collection = 'nicknames';
  const search = (query = 'nick3 f1') => server.api.search.query({ collection, query });

  test('a run improves the ranking, and the server swaps it in without failing a request', async () => {
    await home.run('import', collection, nicknames.data, '--model', nicknames.model);
    const run = await server.api.runs.start.mutate({ collection, ...QUICK });
    await reach(server.api, run.id, training);
    await server.api.documents.upsert.mutate({ collection, documents: [{ id: 'late', fields: { text: 'f1 f2 f3' } }] });
    while ((await search()).release === 1)
      expect((await server.api.runs.get.query({ runId: run.id })).status).not.toBe('failed');

    const { report } = (await server.api.releases.list.query({ collection })).at(-1);
    expect(ndcg(report.splits.test.after.dense)).toBeGreaterThan(ndcg(report.splits.test.before.dense) + 0.3);
    expect(Object.keys(report.fields.aggregations).sort()).toEqual(['attention', 'concat', 'linear', 'max']);
    expect((await search()).hits[0].id).toBe('d3');
    expect((await server.api.search.query({ collection, query: 'f1 f2 f3', method: 'dense' })).hits[0]).toMatchObject({
      id: 'late',
      score: expect.closeTo(1, 5),
    });
    expect((await server.api.evaluate.query({ collection })).methods[report.method]).toEqual(
      report.splits.test.after[report.method],
    );
    if (!redis) return;
    const client = new Redis(redis.url);
    expect(await client.keys('tandem-*:tuning:run-1-fine-tune')).toHaveLength(1);
    client.disconnect();
  });

  test('a restart serves the same results, and stores nothing new', async () => {
    const state = async () => [await search(), readdirSync(`${home.folder}/artifacts`)];
    const before = await state();
    expect((await server.stop()).code).toBe(0);
    server = await home.serve();
    await server.api.collections.wait.query({ collection });
    expect(await state()).toEqual(before);
  });

  test('a run that is cancelled from another process stops, and leaves no release', async () => {
    const tuning = home.spawn('tune', collection, '--epochs', '100', '--batch-size', '2');
    await expect.poll(() => server.api.runs.list.query({ collection }), WAIT).toMatchObject([{}, training]);
    await home.run('cancel', '2');
    expect(await tuning.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Run 2 was cancelled') });
    // The one trainer is free again only if the cancelled run really stopped.
    const { run } = await home.json('tune', collection, '--epochs', '0', '--promote', 'never');
    expect(run).toMatchObject({ release: 3, promoted: false });
  });

  test('a rollback and a promotion first embed what was written meanwhile', async () => {
    const found = async (text) =>
      (await server.api.search.query({ collection, query: text, method: 'dense', aggregation: 'concat' })).hits[0];
    for (const [text, ...command] of [
      ['f7 f8', 'rollback', collection],
      ['f9 f10', 'promote', collection, '2'],
    ]) {
      await server.api.documents.upsert.mutate({ collection, documents: [{ id: text, fields: { text } }] });
      await home.run(...command);
      expect(await found(text)).toMatchObject({ id: text, score: expect.closeTo(1, 5) });
    }
    expect((await home.json('releases', collection)).releases.map(({ live }) => live)).toEqual([false, true, false]);
  });
});

describe('with trainers of their own', async () => {
  const home = new Home({ TANDEM_LOCK_SECONDS: '2' });
  const { api, stop } = await home.serve('serve');
  const trainers = [];
  const addTrainer = async () => trainers[trainers.push(await home.start('train-worker')) - 1];
  afterAll(() => Promise.all([stop(), ...trainers.map((trainer) => trainer.stop())]));

  test.each(['SIGKILL', 'SIGTERM'])(
    'a run outlives a %s to its trainer, and goes on from where it was saved',
    async (signal) => {
      const [trainer, collection] = [trainers.at(-1) ?? (await addTrainer()), signal];
      await home.run('import', collection, nicknames.data, '--model', nicknames.model);
      const run = await api.runs.start.mutate({ collection, ...ENDLESS, budgetMinutes: 0.12 });
      await expect
        .poll(async () => (await api.runs.get.query({ runId: run.id })).progress, WAIT)
        .toSatisfy((at) => at?.step === 'fine-tune' && at.fraction > 0.45);
      await trainer.stop(signal);
      await addTrainer();
      await reach(api, run.id, { status: 'succeeded', release: 2 });
      expect((await api.runs.get.query({ runId: run.id })).details.resumedFrom).toBeGreaterThan(0);
    },
  );

  test('a step longer than the lock runs once and publishes once, beside a second trainer', async () => {
    await addTrainer();
    const run = await api.runs.start.mutate({ collection: 'SIGKILL', ...ENDLESS, budgetMinutes: 0.12 });
    const steps = [];
    await expect
      .poll(async () => {
        const { status, progress } = await api.runs.get.query({ runId: run.id });
        steps.push(...(progress?.detail?.match(/(?<=step )\d+/) ?? []).map(Number));
        return status;
      }, WAIT)
      .toBe('succeeded');
    expect(steps.length).toBeGreaterThan(10);
    expect(steps).toEqual(steps.toSorted((a, b) => a - b));
    expect(await api.releases.list.query({ collection: 'SIGKILL' })).toHaveLength(3);
  });

  test('where one family of queries needs BM25 and one the encoder, both QDAPs beat static', async () => {
    if (trainers.length === 0) await addTrainer();
    const { data, model } = await plantedFamilies();
    await home.run('import', 'families', data, '--model', model);
    await home.run('tune', 'families', '--epochs', '0');
    const { methods } = await home.json('eval', 'families');
    expect(Math.min(ndcg(methods['qdap-s']), ndcg(methods['qdap-l']))).toBeGreaterThan(ndcg(methods.static) + 0.05);

    const { spec } = (await api.releases.list.query({ collection: 'families' })).find(({ live }) => live);
    const weightsOf = ({ files }) => readFileSync(`${home.folder}/artifacts/${files['model.safetensors']}`);
    expect(spec.method).toMatch(/qdap|ranker/);
    expect(weightsOf(spec.methods['qdap-l'].encoder).equals(weightsOf(spec.encoder))).toBe(false);
    const queries = ['part s3 s3 c9', 'concerning s3 s3 c9'];
    const [part, topic] = await api.searchBatch.query({
      collection: 'families',
      queries,
      method: 'qdap-l',
      explain: true,
    });
    expect([part.hits[0].id, topic.hits[0].id, topic.distribution.length]).toEqual(['c9', 't3', 101]);
  });

  test('a run that cannot beat the live release leaves it in place, and says why', async () => {
    const { run } = await home.json('tune', 'families', '--epochs', '0');
    expect(run).toMatchObject({
      promoted: false,
      message: expect.stringMatching(/does not beat release 2|could be chance/),
    });
  });

  test('a step that fails ends the run with its cause', async () => {
    await expect(home.run('tune', 'families', '--temperature', '1e-45')).rejects.toThrow(
      'The fine-tune step failed. Training diverged',
    );
  });
});
