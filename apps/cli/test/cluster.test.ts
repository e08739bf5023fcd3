import { existsSync } from 'node:fs';
import { openPrivateDatabase } from '@tandem/store';
import { folderWith, Home, plantedNicknames, seaweedProgram, startRedis, startS3 } from '@tandem/testing';
import { expect, onTestFinished, test } from 'vitest';

test.skipIf(!seaweedProgram())(
  'two servers and two trainers share PostgreSQL, Redis and S3, and outlive a trainer',
  async () => {
    const [database, redis, s3] = await Promise.all([openPrivateDatabase(folderWith()), startRedis(), startS3()]);
    const env = {
      ...s3.env,
      DATABASE_URL: database.url,
      REDIS_URL: redis.url,
      TANDEM_API_KEY: 'shared',
      TANDEM_LOCK_SECONDS: '3',
      TANDEM_LOG_LEVEL: 'info',
    };
    const homes = [0, 1, 2, 3].map(() => new Home(env));
    const servers = await Promise.all(homes.slice(0, 2).map((home) => home.serve('serve')));
    const trainers = await Promise.all(homes.slice(2).map((home) => home.start('train-worker')));
    onTestFinished(async () => {
      await Promise.all([...servers, ...trainers].map((each) => each.stop()));
      s3.stop();
      await Promise.all([redis.stop(), database.close()]);
    });
    const [{ api }, { api: other }] = servers;
    const [collection, WAIT] = ['nicknames', { timeout: 150_000 }];

    const { data, model } = await plantedNicknames();
    await homes[0].run('import', collection, data, '--model', model);
    const documents = Array.from({ length: 4100 }, (_, i) => ({ id: `e${i}`, fields: { text: `f1 ${i}` } }));
    await other.documents.upsert.mutate({ collection, documents });
    await api.collections.wait.query({ collection });
    for (const { output } of trainers) expect(output.stderr).toContain('"job":"embed-shard"');

    const { id: runId } = await api.runs.start.mutate({
      collection,
      promote: 'always',
      epochs: 100,
      batchSize: 2,
      budgetMinutes: 0.05,
    });
    const isTraining = ({ output }) => output.stderr.includes('"job":"fine-tune"');
    await expect.poll(() => trainers.some(isTraining), WAIT).toBe(true);
    await trainers.find(isTraining).stop('SIGKILL');
    await expect
      .poll(() => other.runs.get.query({ runId }), WAIT)
      .toMatchObject({ status: 'succeeded', promoted: true });

    const results = await Promise.all(
      [api, other].map(async (each) => {
        await each.collections.wait.query({ collection });
        return each.search.query({ collection, query: 'nick3 f1 77' });
      }),
    );
    expect([results[0].release, results[1]]).toEqual([2, results[0]]);
    expect(homes.filter(({ folder }) => existsSync(`${folder}/artifacts`))).toEqual([]);
  },
);
