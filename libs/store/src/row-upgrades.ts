import type pg from 'pg';
import { addFirstIndexes } from './first-indexes';
import { keyQueries } from './key-queries';
import { gatherMethods } from './release-methods';

/**
 * By migration, what rows from before it need. A migration's own SQL never sees the rows of a backup, which are loaded
 * into the newest schema. So these run on the newest schema, both after migrating and after restoring.
 * Either way, the columns that a table has lost are in the temporary table `Former<table>`.
 */
const ROW_UPGRADES: Record<string, (client: pg.ClientBase) => Promise<unknown>> = {
  '20270104110000_query_keys': keyQueries,
  '20270108100000_release_methods': gatherMethods,
  '20270108110000_indexes': addFirstIndexes,
};

/** `migrations` are those that are newer than the rows, oldest first. */
export async function upgradeRows(client: pg.ClientBase, migrations: readonly string[]): Promise<void> {
  for (const name of migrations) await ROW_UPGRADES[name]?.(client);
}
