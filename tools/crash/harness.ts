import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '@tandem/compute';
import { isActive } from '@tandem/contracts';
import { clientOf, Home, plantedNicknames, startRedis } from '@tandem/testing';
import getPort from 'get-port';
import { Ledger } from './ledger';
import { type Api, collection, work } from './workload';

const SETTLE_MS = 200_000;

/** What differs from the ledger once everything has been left to settle. */
async function verify(home: Home, api: Api, ledger: Ledger): Promise<string[]> {
  const runs = () => api.runs.list.query({ collection }).catch(() => undefined);
  const isSettled = async () => (await runs())?.every(({ status }) => !isActive(status));
  for (const endMs = Date.now() + SETTLE_MS; !(await isSettled()); await sleep(500))
    if (Date.now() > endMs) return ['a run is stuck'];
  await api.collections.wait.query({ collection }, { signal: AbortSignal.timeout(SETTLE_MS) });

  const stored = new Map<string, string>();
  for (let cursor: string | undefined = ''; cursor !== undefined;) {
    const page = await api.documents.list.query({ collection, cursor, limit: 1000 });
    for (const { id, fields } of page.items) stored.set(id, fields.text);
    cursor = page.nextCursor;
  }
  const problems = [...ledger.differences(stored), ...(await home.json('doctor')).problems];
  for (const [id, query] of stored) {
    for (const method of ['bm25', 'dense'] as const) {
      const { hits } = await api.search.query({ collection, query, method, filter: { field: 'id', eq: id } });
      if (hits[0]?.fields?.text !== query) problems.push(`${method} does not find ${id} as it is stored`);
    }
  }
  return problems;
}

/** Kills the server, the trainer, PostgreSQL and Redis in a seeded order, under load. Redis loses all that it held. */
export async function crashTest({ kills, seed }: { kills: number; seed: number }) {
  const random = seededRandom(seed);
  let redis = await startRedis();
  const home = new Home({ REDIS_URL: redis.url, TANDEM_LOCK_SECONDS: '3' });
  const port = await getPort({ host: '127.0.0.1' });
  // A start can fail while PostgreSQL is still recovering, and a supervisor would try again.
  const start = (...words: string[]): ReturnType<Home['start']> =>
    home.start(...words).catch(() => sleep(500).then(() => home.start(...words)));
  let [server, trainer] = [await start('serve', '--port', `${port}`), await start('train-worker')];
  const api = clientOf(`http://127.0.0.1:${port}`, home.key);
  const victims = [
    async () => (server = await server.stop('SIGKILL').then(() => start('serve', '--port', `${port}`))),
    async () => (trainer = await trainer.stop('SIGKILL').then(() => start('train-worker'))),
    async () => (redis = await redis.stop().then(() => startRedis(redis.port))),
    async () => {
      home.killDatabase();
      while (!(await api.collections.list.query().catch(() => undefined))) await sleep(200);
    },
  ];
  const [ledger, stop] = [new Ledger(), new AbortController()];
  try {
    const { data, model } = await plantedNicknames();
    await home.run('import', collection, data, '--model', model);
    const working = work(api, ledger, seededRandom(seed + 1), stop.signal);
    for (let kill = 0; kill < kills; kill++) {
      // Now and then the pause is long enough for a run to get far.
      await sleep(random() < 0.1 ? 8000 : 1500 * random());
      await victims[kill < victims.length ? kill : Math.floor(random() * victims.length)]();
    }
    stop.abort();
    await working;
    const problems = await verify(home, api, ledger);
    const runs = (await api.runs.list.query({ collection })).map(({ status }) => status);
    return {
      problems,
      acknowledged: ledger.acknowledged,
      runs: runs.length,
      succeeded: runs.filter((status) => status === 'succeeded').length,
    };
  } finally {
    stop.abort();
    await trainer.stop();
    await server.stop();
    await redis.stop();
  }
}
