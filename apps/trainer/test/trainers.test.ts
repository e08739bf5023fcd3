// Trainers in processes of their own, under a short lock.
import { Home, plantedNicknames } from '@tandem/testing';
import { afterAll, expect, test } from 'vitest';

const WAIT = { timeout: 200_000, interval: 50 };

const { data, model } = await plantedNicknames();
const home = new Home({ TANDEM_LOCK_SECONDS: '2' });
const { api, stop } = await home.serve('serve');
const trainers = [];
afterAll(() => Promise.all([stop(), ...trainers.map((trainer) => trainer.stop())]));

/** Starts or stops trainers until there are this many. */
async function keepTrainers(count) {
  while (trainers.length > count) await trainers.pop().stop();
  while (trainers.length < count) trainers.push(await home.start('train-worker'));
}

/** A run on a new collection, which trains until its budget is spent. */
async function startRun(collection) {
  await home.run('import', collection, data, '--model', model);
  return api.runs.start.mutate({ collection, learningRate: 1e-6, epochs: 100, batchSize: 2, budgetMinutes: 0.12 });
}

test.each(['SIGKILL', 'SIGTERM'])(
  'a run outlives a %s to its trainer, and goes on from where it was saved',
  async (signal) => {
    await keepTrainers(1);
    const run = await startRun(signal);
    await expect
      .poll(async () => (await api.runs.get.query({ runId: run.id })).progress, WAIT)
      .toSatisfy((at) => at?.step === 'fine-tune' && at.fraction > 0.45);
    await trainers.pop().stop(signal);
    await keepTrainers(1);
    await expect
      .poll(() => api.runs.get.query({ runId: run.id }), WAIT)
      .toMatchObject({ status: 'succeeded', release: 2 });
    expect((await api.runs.get.query({ runId: run.id })).details.resumedFrom).toBeGreaterThan(0);
  },
);

test('a step longer than the lock runs once and publishes once, beside a second trainer', async () => {
  await keepTrainers(2);
  const run = await startRun('shared');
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
  expect(await api.releases.list.query({ collection: 'shared' })).toHaveLength(2);
});
