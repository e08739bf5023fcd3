import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { isDamage, messageOf, type Services, TandemError } from '@tandem/contracts';
import pg from 'pg';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { z } from 'zod';
import { localFiles, StoredArtifacts } from './artifacts';
import { withDatabase } from './database-place';
import { migrationNames } from './migrate';
import { BACKUP_LOCK, USED_ARTIFACTS } from './pruning';
import { upgradeRows } from './row-upgrades';
import type { Store } from './store';

/** Parents before their children. Open imports, trainers and the installation's id belong to the running system. */
const TABLES = [
  'Collection',
  'Index',
  'Document',
  'Query',
  'Judgment',
  'Release',
  'Run',
  'VectorSpace',
  'VectorSegment',
  'EmbeddedText',
  'LoggedQuery',
  'ApiKey',
] as const;
const NUMBERED = ['Collection', 'Index', 'Judgment', 'Run', 'VectorSpace', 'ApiKey'];
const MANIFEST = 'backup.json';

const manifestSchema = z.object({
  version: z.literal(1),
  migration: z.string(),
  tables: z.array(z.object({ name: z.enum(TABLES), columns: z.array(z.string()) })),
  omitted: z.array(z.string()).default([]),
});

interface Table {
  name: string;
  columns: string[];
}

function inTransaction<T>(url: string, mode: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  return withDatabase(url, async (client) => {
    await client.query(`BEGIN ${mode}`);
    const result = await work(client);
    await client.query('COMMIT');
    return result;
  });
}

/** Returns the keys that it left out: indexes and vectors that are damaged, and are rebuilt when next loaded. */
async function backUpArtifacts(client: pg.Client, from: StoredArtifacts, to: StoredArtifacts): Promise<string[]> {
  const { rows } = await client.query<{ key: string; isDerived: boolean }>(USED_ARTIFACTS);
  const omitted: string[] = [];
  for (const { key, isDerived } of rows) {
    const bytes = await from.get(key).catch((error: unknown) => {
      if (!isDerived || !isDamage(error)) throw error;
      omitted.push(key);
    });
    if (bytes) await to.put(bytes);
  }
  return omitted;
}

async function columnsOf(client: pg.Client, name: string): Promise<string[]> {
  return (await client.query(`SELECT * FROM "${name}" LIMIT 0`)).fields.map((field) => field.name);
}

function tableSql({ name, columns }: Table): string {
  return `"${name}" (${columns.map(pg.escapeIdentifier).join()})`;
}

/** Writes one moment of the database, and every artifact that it points to, while servers go on working. */
export function backUp({ databaseUrl }: Services, { artifacts }: Store, folder: string): Promise<void> {
  return inTransaction(databaseUrl, 'ISOLATION LEVEL REPEATABLE READ READ ONLY', async (client) => {
    await client.query(`SELECT pg_advisory_xact_lock_shared(${BACKUP_LOCK})`);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const tables = [];
    for (const name of TABLES) {
      const table = { name, columns: await columnsOf(client, name) };
      const file = createWriteStream(join(folder, `${name}.gz`), { flush: true });
      await pipeline(client.query(copyTo(`COPY ${tableSql(table)} TO STDOUT`)), createGzip({ level: 1 }), file);
      tables.push(table);
    }
    const omitted = await backUpArtifacts(
      client,
      artifacts,
      new StoredArtifacts(localFiles(join(folder, 'artifacts'))),
    );
    const manifest = { version: 1, migration: (await migrationNames()).at(-1), tables, omitted };
    await writeFile(join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`, { flush: true });
  });
}

async function readManifest(folder: string): Promise<z.infer<typeof manifestSchema>> {
  const text = await readFile(join(folder, MANIFEST), 'utf8').catch((cause: unknown) => {
    throw new TandemError('BAD_REQUEST', `${folder} is not a whole backup: it has no ${MANIFEST}.`, { cause });
  });
  const { data } = manifestSchema.safeParse(JSON.parse(text));
  if (data && (await migrationNames()).includes(data.migration)) return data;
  throw new TandemError('PRECONDITION_FAILED', `The backup in ${folder} was made by a newer Tandem.`);
}

/** Rows that have columns which the table has since lost go through `Former<table>`, where a row upgrade finds those. */
async function loadTable(client: pg.Client, { name, columns }: Table, path: string): Promise<void> {
  const load = (table: string): Promise<void> =>
    pipeline(
      createReadStream(path),
      createGunzip(),
      client.query(copyFrom(`COPY ${tableSql({ name: table, columns })} FROM STDIN`)),
    );
  const current = await columnsOf(client, name);
  const { kept = [], lost = [] } = Object.groupBy(columns, (column) => (current.includes(column) ? 'kept' : 'lost'));
  if (lost.length === 0) return load(name);
  const added = lost.map((column) => `${pg.escapeIdentifier(column)} text`).join();
  await client.query(`CREATE TEMP TABLE "Former${name}" (LIKE "${name}" INCLUDING DEFAULTS, ${added}) ON COMMIT DROP`);
  await load(`Former${name}`);
  await client.query(
    `INSERT INTO ${tableSql({ name, columns: kept })} SELECT ${kept.map(pg.escapeIdentifier).join()} FROM "Former${name}"`,
  );
}

/** Restores all of a backup or none of it, and never over anything. An older backup's rows are brought up to date. */
export async function restore({ databaseUrl }: Services, { artifacts }: Store, folder: string): Promise<void> {
  const { tables, migration, omitted } = await readManifest(folder);
  const newer = (await migrationNames()).filter((name) => name > migration);
  await inTransaction(databaseUrl, '', async (client) => {
    await client.query(`LOCK "Collection", "ApiKey" IN EXCLUSIVE MODE; DELETE FROM "ApiKey" WHERE kind <> 'key'`);
    if ((await client.query('SELECT 1 FROM "Collection" UNION SELECT 1 FROM "ApiKey"')).rowCount)
      throw new TandemError(
        'CONFLICT',
        'This installation has collections or keys. Restore into a new home or an empty database.',
      );
    for (const table of tables) {
      const path = join(folder, `${table.name}.gz`);
      await loadTable(client, table, path).catch((cause: unknown) => {
        throw new TandemError('BAD_REQUEST', `${path} could not be restored: ${messageOf(cause)}`, { cause });
      });
    }
    for (const name of NUMBERED) {
      await client.query(
        `SELECT setval(sequence, greatest(nextval(sequence), (SELECT max(id) FROM "${name}"))) FROM pg_get_serial_sequence('"${name}"', 'id') AS sequence`,
      );
    }
    await upgradeRows(client, newer);
    await client.query(
      `UPDATE "Run" SET status = 'failed', message = 'It was under way when the backup was made.' WHERE status IN ('queued', 'running')`,
    );
    const stored = new StoredArtifacts(localFiles(join(folder, 'artifacts')));
    for (const { key } of (await client.query<{ key: string }>(USED_ARTIFACTS)).rows)
      if (!omitted.includes(key)) await artifacts.put(await stored.get(key));
    await client.query(`ANALYZE ${TABLES.map((name) => `"${name}"`).join()}`);
  });
}
