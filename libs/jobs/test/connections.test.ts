import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, chownSync, readFileSync, statSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { Jobs } from '@tandem/jobs';
import { openPrivateDatabase, openStore, withDatabase } from '@tandem/store';
import { fileWith, folderWith, pgBouncerProgram, startPgBouncer, startRedis } from '@tandem/testing';
import pg from 'pg';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';

vi.stubEnv('TANDEM_LOG_LEVEL', 'silent');
const home = folderWith();
const cluster = await openPrivateDatabase(home);
afterAll(() => cluster.close());

const RELEASED = ['20270102000000_start', '20270102120000_labels_and_keys', '20270102150000_staged_batches'];
const processor = fileWith('processor.mjs', 'export default async (job) => job.data.spaceId;');

async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function newDatabase() {
  const url = new URL(cluster.url);
  url.pathname = `d${randomUUID().replaceAll('-', '')}`;
  await sql(cluster.url, `CREATE DATABASE ${url.pathname.slice(1)}`);
  return url.href;
}

async function open(databaseUrl) {
  const services = { databaseUrl, artifacts: folderWith() };
  const store = await openStore(services);
  onTestFinished(store.close);
  const jobs = async () => {
    const opened = await Jobs.open(services, store.installation);
    onTestFinished(() => opened.close());
    return opened;
  };
  return { store, jobs };
}

async function expectJobRuns(jobs) {
  const worker = jobs.work('indexing', processor, {});
  const completed = once(worker, 'completed');
  await jobs.startIndexing(7);
  expect((await completed.finally(() => worker.close()))[1]).toBe(7);
}

const schemasOf = async (url) =>
  (await sql(url, `SELECT schemaname FROM pg_tables WHERE tablename = 'Collection' ORDER BY 1`)).map(
    (row) => row.schemaname,
  );

test("an address's own options reach the server, and jobs still run", async () => {
  const url = `${await newDatabase()}?options=-c%20work_mem%3D5MB`;
  await expectJobRuns(await (await open(url)).jobs());
  expect((await withDatabase(url, (client) => client.query('SHOW work_mem'))).rows).toEqual([{ work_mem: '5MB' }]);
});

describe('?schema=', () => {
  test("keeps installations' tables and queues apart", async () => {
    const url = await newDatabase();
    const [plain, named] = [await open(url), await open(`${url}?schema=My-app`)];
    expect(await schemasOf(url)).toEqual(['My-app', 'public']);
    expect(named.store.installation).not.toBe(plain.store.installation);
    const [plainJobs, namedJobs] = [await plain.jobs(), await named.jobs()];
    await plainJobs.startIndexing(1);
    expect((await namedJobs.counts()).map(({ waiting }) => waiting)).toEqual([0, 0]);
    await expectJobRuns(namedJobs);
  });

  test('goes on with the tables that a version which ignored it put in public', async () => {
    const url = await newDatabase();
    await sql(
      url,
      `${RELEASED.map((name) => readFileSync(`prisma/migrations/${name}/migration.sql`, 'utf8')).join('\n')}
       CREATE TABLE _prisma_migrations (id text, checksum text, migration_name text, finished_at timestamptz,
         started_at timestamptz DEFAULT now(), applied_steps_count integer);
       INSERT INTO _prisma_migrations (migration_name) VALUES ${RELEASED.map((name) => `('${name}')`).join()};
       INSERT INTO "Installation" (id) VALUES ('stored')`,
    );
    const [migrating, later] = [await open(`${url}?schema=search`), await open(`${url}?schema=search`)];
    expect([migrating.store.installation, later.store.installation]).toEqual(['stored', 'stored']);
    expect(await schemasOf(url)).toEqual(['public']);
  });
});

test('sslmode means what it does to libpq', async () => {
  const isEncrypted = (query) =>
    withDatabase(`${cluster.url}?${query}`, async (_, { pool: config }) => {
      const pool = new pg.Pool(config);
      const { rows } = await pool
        .query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')
        .finally(() => pool.end());
      return rows[0].ssl;
    });
  expect(await isEncrypted('sslmode=prefer')).toBe(false);
  await expect(isEncrypted('sslmode=require')).rejects.toThrow('Turn TLS on there');

  const data = `${home}/postgres/data`;
  const [key, certificate] = [`${data}/server.key`, `${data}/server.crt`];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=elsewhere'.split(' ');
  execFileSync('openssl', [...request, '-keyout', key, '-out', certificate], { stdio: 'ignore' });
  chownSync(key, statSync(data).uid, statSync(data).gid);
  chmodSync(key, 0o600);
  await sql(cluster.url, 'ALTER SYSTEM SET ssl = on');
  await sql(cluster.url, 'SELECT pg_reload_conf()');
  await expect.poll(() => isEncrypted('sslmode=prefer'), { timeout: 30_000 }).toBe(true);

  for (const query of ['sslmode=require', 'sslmode=no-verify', `sslmode=verify-ca&sslrootcert=${certificate}`])
    expect(await isEncrypted(query)).toBe(true);
  for (const query of ['sslmode=verify-full', 'sslmode=require&sslaccept=strict'])
    await expect(isEncrypted(query)).rejects.toThrow(/self-signed certificate.*sslrootcert=/);
  await expectJobRuns(await (await open(`${await newDatabase()}?sslmode=require`)).jobs());
});

describe.skipIf(!pgBouncerProgram)('through PgBouncer', () => {
  async function pooled(mode) {
    const { url, stop } = await startPgBouncer(await newDatabase(), mode);
    onTestFinished(stop);
    return url;
  }

  test('in session mode, jobs run', async () => {
    await expectJobRuns(await (await open(`${await pooled('session')}?schema=search`)).jobs());
  });

  test('in transaction mode, the store works, and what needs a session says so', async () => {
    const url = await pooled('transaction');
    const { store, jobs } = await open(url);
    expect(await store.indexes.inUse()).toEqual([]);
    await expect(jobs()).rejects.toThrow(/pooler in transaction mode.*REDIS_URL/);
    await expect(open(`${url}?schema=search`)).rejects.toThrow(/pooler in transaction mode.*search_path/);
  });
});

test('a PostgreSQL that cannot be used says what to check', async () => {
  const silent = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const { port } = silent.address() as AddressInfo;
  await expect(open(`postgresql://me@127.0.0.1:${port}/d?connect_timeout=0.1`)).rejects.toThrow(
    /timeout expired. Check that it is running/,
  );
  await expect(open(cluster.url.replace(/:\w+@/, ':wrong@'))).rejects.toThrow('Check the user, password');
  await expect(open(`${cluster.url}_absent`)).rejects.toThrow('Create the database');
});

test('while Redis is away a caller gets an error, and afterwards jobs run again', async () => {
  const redis = await startRedis();
  const jobs = await Jobs.open({ databaseUrl: cluster.url, redisUrl: redis.url, artifacts: '' }, 'one');
  await redis.stop();
  await expect(jobs.startRun(1)).rejects.toThrow(/Could not use the queues in Redis at .* Check that it is running/);
  const restarted = await startRedis(redis.port);
  onTestFinished(() => jobs.close().finally(restarted.stop));
  await expectJobRuns(jobs);
});
