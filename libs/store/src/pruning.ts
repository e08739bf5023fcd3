import type { StoredArtifacts } from './artifacts';
import { lockCollection } from './collections';
import type { Database, Transaction } from './database';

/** How far back a rollback reaches, and how many of the newest releases are kept whether or not they went live. */
const KEPT = { history: 5, newest: 3 };
/** An artifact is written before the row that points to it. */
const GRACE_MS = 3_600_000;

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

/** The key of every artifact that a row points to. */
export async function usedArtifacts(database: Transaction): Promise<string[]> {
  const rows = await database.$queryRaw<{ key: string }[]>`
    SELECT (regexp_matches(text, '"([0-9a-f]{64})"', 'g'))[1] AS key FROM (
      SELECT regexp_replace(spec::text, '"(fingerprint|name)": "[^"]*"', '', 'g') AS text FROM "Release") AS specs
    UNION SELECT artifact FROM "VectorSegment"
    UNION SELECT graph FROM "VectorSpace" WHERE graph IS NOT NULL
    UNION SELECT "indexArtifact" FROM "Collection" WHERE "indexArtifact" IS NOT NULL`;
  return rows.map(({ key }) => key);
}

/**
 * Deletes the artifacts that no row points to. It waits while a run or an import is under way, since those hold keys
 * that no row has yet, and it leaves alone a place that another installation also writes to.
 */
export async function collectArtifacts(
  database: Database,
  artifacts: StoredArtifacts,
  installation: string,
): Promise<void> {
  const endMs = Date.now() - GRACE_MS;
  const isBusy =
    (await database.run.count({ where: { status: { in: ['queued', 'running'] } } })) + (await database.import.count());
  if (isBusy || (await artifacts.owners()).join() !== installation) return;
  const used = new Set(await usedArtifacts(database));
  for (const key of await artifacts.keys()) {
    if (!used.has(key) && (await artifacts.writtenMs(key)) < endMs) await artifacts.delete(key);
  }
}
