import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Home, plantedNicknames, startRedis } from '@tandem/testing';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';

const nicknames = await plantedNicknames();
const QUICK = { learningRate: 0.003, epochs: 8, batchSize: 16, fieldVectors: true };
const WAIT = { timeout: 200_000, interval: 200 };

const ndcg = (metrics) => metrics['ndcg@10'];
const training = { progress: { step: 'fine-tune', detail: expect.stringMatching(/step \d+/) } };

describe.each(['PostgreSQL', 'Redis'])('with the queue in %s', (backend) => {
  const collection = 'nicknames';
  const search = (query = 'nick3 f1') => server.api.search.query({ collection, query });
  let redis, home, server, evaluation;

  // Tunes the collection under a write and constant searches, none of which may fail.
  beforeAll(async () => {
    redis = backend === 'Redis' ? await startRedis() : undefined;
    home = new Home(redis && { REDIS_URL: redis.url });
    server = await home.serve();
    await home.run('import', collection, nicknames.data, '--model', nicknames.model);
    const run = await server.api.runs.start.mutate({ collection, ...QUICK });
    await vi.waitFor(
      async () => expect(await server.api.runs.get.query({ runId: run.id })).toMatchObject(training),
      WAIT,
    );
    await server.api.documents.upsert.mutate({ collection, documents: [{ id: 'late', fields: { text: 'f1 f2 f3' } }] });
    // The trainer runs at a lower priority, and must get the processor too.
    for (; (await search()).release === 1; await sleep(50))
      expect((await server.api.runs.get.query({ runId: run.id })).status).not.toBe('failed');
    evaluation = await server.api.evaluate.query({ collection });
  });

  afterAll(async () => {
    await server.stop();
    redis?.stop();
  });

  test('a run improves the ranking, and the server swaps it in without failing a request', async () => {
    const { report } = (await server.api.releases.list.query({ collection }))[1];
    expect(ndcg(report.splits.test.after.dense)).toBeGreaterThan(ndcg(report.splits.test.before.dense) + 0.3);
    expect(Object.keys(report.fields.aggregations).sort()).toEqual(['attention', 'concat', 'linear', 'max']);
    expect((await search()).hits[0].id).toBe('d3');
    expect((await server.api.search.query({ collection, query: 'f1 f2 f3', method: 'dense' })).hits[0]).toMatchObject({
      id: 'late',
      score: expect.closeTo(1, 5),
    });
    expect(evaluation.methods[report.method]).toEqual(report.splits.test.after[report.method]);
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
    const collection = 'cancelled';
    await home.run('import', collection, nicknames.data, '--model', nicknames.model);
    const tuning = home.spawn('tune', collection, '--epochs', '100', '--batch-size', '2');
    await expect.poll(() => server.api.runs.list.query({ collection }), WAIT).toMatchObject([training]);
    await home.run('cancel', '2');
    expect(await tuning.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Run 2 was cancelled') });
    // The one trainer is free again only if the cancelled run really stopped.
    const { run } = await home.json('tune', collection, '--epochs', '0', '--promote', 'never');
    expect(run).toMatchObject({ release: 2, promoted: false });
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
    expect((await home.json('releases', collection)).releases.map(({ live }) => live)).toEqual([false, true]);
  });
});
