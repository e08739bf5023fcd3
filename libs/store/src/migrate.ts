import { createHash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TandemError } from '@tandem/contracts';
import { packageFile } from '@tandem/runtime';
import type pg from 'pg';
import { upgradeRows } from './row-upgrades';

/** Prisma's own ledger, so that its tools agree on what has been applied. */
const LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id VARCHAR(36) PRIMARY KEY, checksum VARCHAR(64) NOT NULL, finished_at TIMESTAMPTZ,
  migration_name VARCHAR(255) NOT NULL, logs TEXT, rolled_back_at TIMESTAMPTZ,
  started_at TIMESTAMPTZ NOT NULL DEFAULT now(), applied_steps_count INTEGER NOT NULL DEFAULT 0)`;

const FOLDER = 'prisma/migrations';

/** Oldest first. */
export async function migrationNames(): Promise<string[]> {
  return (await readdir(packageFile(FOLDER))).filter((name) => /^\d/.test(name)).sort();
}

/** Applies the pending files of prisma/migrations in one transaction. Prisma's engine would need a download. */
export async function migrate(client: pg.ClientBase): Promise<void> {
  const names = await migrationNames();
  await client.query(`BEGIN; SELECT pg_advisory_xact_lock(hashtext('tandem migrations')); ${LEDGER}`);
  const { rows } = await client.query<{ name: string }>('SELECT migration_name AS name FROM _prisma_migrations');
  const unknown = rows.find(({ name }) => !names.includes(name));
  if (unknown) {
    const message = `The database has the migration ${unknown.name}, from a newer Tandem or another program.`;
    throw new TandemError('PRECONDITION_FAILED', message);
  }
  const pending = names.filter((name) => !rows.some((row) => row.name === name));
  for (const name of pending) {
    const sql = await readFile(join(packageFile(FOLDER), name, 'migration.sql'), 'utf8');
    await client.query(sql);
    await client.query(
      'INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, now(), 1)',
      [randomUUID(), createHash('sha256').update(sql).digest('hex'), name],
    );
  }
  await upgradeRows(client, pending);
  await client.query('COMMIT');
}
