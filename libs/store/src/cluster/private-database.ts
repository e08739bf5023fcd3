import { join } from 'node:path';
import { logFailure, repeat } from '@tandem/runtime';
import pg from 'pg';
import { lock } from 'proper-lockfile';
import { Cluster } from './cluster';

const IN_USE = `hashtext('tandem private database')`;

const WATCH_MS = 500;

async function inTurn<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const retries = { retries: 1200, factor: 1, minTimeout: 100 };
  // A busy machine may be late in renewing the lock, so staleness is judged generously.
  const release = await lock(folder, { realpath: false, stale: 30_000, retries, onCompromised: () => {} });
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}

/**
 * The PostgreSQL cluster inside a home folder. Any number of processes may use it: the first starts it and the last
 * stops it. Each holds a shared lock in the database, which PostgreSQL drops if the process dies. If the cluster
 * dies, one of them starts it again.
 */
export async function openPrivateDatabase(home: string): Promise<{ url: string; close(): Promise<void> }> {
  const folder = join(home, 'postgres');
  const cluster = await Cluster.at(folder);
  let holder: pg.Client | undefined;
  const hold = (port?: number): Promise<string> =>
    inTurn(folder, async () => {
      const url = await cluster.ensureRunning(port);
      const client = new pg.Client(url)
        .on('error', () => {})
        .on('end', () => holder === client && (holder = undefined));
      await client.connect();
      await client.query(`SELECT pg_advisory_lock_shared(${IN_USE})`);
      holder = client;
      return url;
    });
  const url = await hold();
  const stopWatching = repeat(
    WATCH_MS,
    async () => void (holder ?? (await hold(Number(new URL(url).port)))),
    logFailure('restart PostgreSQL'),
  );
  const close = async (): Promise<void> => {
    await stopWatching();
    await inTurn(folder, async () => {
      const result = await holder
        ?.query<{ last: boolean }>(`SELECT pg_try_advisory_lock(${IN_USE}) AS last`)
        .catch(() => undefined);
      await holder?.end();
      if (result?.rows[0].last) await cluster.stop();
    });
  };
  return { url, close };
}
