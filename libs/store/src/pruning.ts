import type { StoredArtifacts } from './artifacts';
import { lockCollection } from './collections';
import { ACTIVE, type Database, type Transaction } from './database';
import { earliestWorkingImportMs, forgetAbandonedImports } from './imports';

/** How far back a rollback reaches, and how many of the newest releases are kept whether or not they went live. */
const KEPT = { history: 5, newest: 3 };
/** An artifact is written before the row that points to it. */
const GRACE_MS = 3_600_000;

/** A backup holds this advisory lock, shared, so that no artifact which its moment points to is deleted. */
export const BACKUP_LOCK = `hashtext('tandem backup')`;

/** Deletes the releases that nobody needs, and their vectors. The first is kept: it has the untuned encoder. */
export async function pruneReleases(tx: Transaction, collectionId: number): Promise<void> {
  const { live, history: all } = await lockCollection(tx, collectionId);
  const history = all.slice(-KEPT.history);
  const newest = await tx.release.findMany({
    where: { collectionId },
    select: { number: true },
    orderBy: { number: 'desc' },
    take: KEPT.newest,
  });
  const kept = [1, live, ...history, ...newest.map(({ number }) => number)];
  await tx.collection.update({ where: { id: collectionId }, data: { history } });
  await tx.release.deleteMany({ where: { collectionId, number: { notIn: kept } } });
  await tx.$executeRaw`
    DELETE FROM "VectorSpace" s WHERE "collectionId" = ${collectionId} AND NOT EXISTS (
      SELECT FROM "Release" r WHERE r."collectionId" = s."collectionId" AND spec -> 'encoder' ->> 'fingerprint' = fingerprint)`;
}

/** Every artifact that a row points to, and what for. A fingerprint or a name may look like a key, and is none. */
export const USED_ARTIFACTS = `
  SELECT key, string_agg(DISTINCT format(use, name), ', and ') AS use FROM "Collection" c JOIN (
    SELECT "collectionId", 'part of release ' || number || ' of "%s", which only a backup can bring back' AS use,
      (regexp_matches(regexp_replace(spec::text, '"(fingerprint|name)": "[^"]*"', '', 'g'), '"([0-9a-f]{64})"', 'g'))[1] AS key
      FROM "Release"
    UNION ALL SELECT "collectionId", 'some vectors of "%s", which are rebuilt when next loaded',
      unnest(ARRAY(SELECT artifact FROM "VectorSegment" WHERE "spaceId" = s.id) || graph) FROM "VectorSpace" s
    UNION ALL SELECT id, 'the keyword index of "%s", which is rebuilt when next loaded', "indexArtifact" FROM "Collection"
  ) AS uses ON c.id = "collectionId" WHERE key IS NOT NULL GROUP BY key`;

export function usedArtifacts(database: Database): Promise<{ key: string; use: string }[]> {
  return database.$queryRawUnsafe(USED_ARTIFACTS);
}

/**
 * Deletes the artifacts that no row points to. A run or an import holds keys that no row has yet, so it waits for a
 * run, and spares what was uploaded for an import. It leaves alone a place that another installation also writes to.
 */
export async function collectArtifacts(
  database: Database,
  artifacts: StoredArtifacts,
  installation: string,
): Promise<void> {
  await forgetAbandonedImports(database);
  const endMs = Math.min(Date.now(), await earliestWorkingImportMs(database)) - GRACE_MS;
  const runs = await database.run.count({ where: ACTIVE });
  if (runs || (await artifacts.owners()).join() !== installation) return;
  const used = new Set((await usedArtifacts(database)).map(({ key }) => key));
  // A backup that starts after this needs only the artifacts in `used`, and newer ones.
  const [{ isFree }] = await database.$queryRawUnsafe<{ isFree: boolean }[]>(
    `SELECT pg_try_advisory_xact_lock(${BACKUP_LOCK}) AS "isFree"`,
  );
  if (!isFree) return;
  for (const key of await artifacts.keys()) {
    if (!used.has(key) && (await artifacts.writtenMs(key)) < endMs) await artifacts.delete(key);
  }
}
