import { fieldNames, releaseSpecSchema } from '@tandem/contracts';
import type { StoredArtifacts } from './artifacts';
import { lockCollection } from './collections';
import { ACTIVE, type Database, type Transaction } from './database';
import { earliestWorkingImportMs, forgetAbandonedImports } from './imports';
import { indexFingerprint } from './indexes';

/** How far back a rollback reaches, and how many of the newest releases are kept whether or not they went live. */
const KEPT = { history: 5, newest: 3 };
/** An artifact is written before the row that points to it. */
const GRACE_MS = 3_600_000;

/** A backup holds this advisory lock, shared, so that no artifact which its moment points to is deleted. */
export const BACKUP_LOCK = `hashtext('tandem backup')`;

/**
 * Deletes the releases that nobody needs, and the indexes and vectors that no other has. The first release of the live
 * index and model is kept: it has the encoder that tuning began with.
 */
export async function pruneReleases(tx: Transaction, collectionId: number): Promise<void> {
  const { live, history: all } = await lockCollection(tx, collectionId);
  const history = all.slice(-KEPT.history);
  const rows = await tx.release.findMany({
    where: { collectionId },
    select: { number: true, spec: true },
    orderBy: { number: 'asc' },
  });
  const releases = rows.map(({ number, spec }) => ({ number, spec: releaseSpecSchema.parse(spec) }));
  const origin = ({ spec }: (typeof releases)[number]): string => `${indexFingerprint(spec)} ${spec.encoder?.name}`;
  const liveOrigin = origin(releases.find(({ number }) => number === live)!);
  const first = releases.find((release) => origin(release) === liveOrigin)!;
  const numbers = [first.number, live, ...history, ...releases.slice(-KEPT.newest).map(({ number }) => number)];
  const kept = releases.filter(({ number }) => numbers.includes(number)).map(({ spec }) => spec);
  const spaces = kept.flatMap((spec) =>
    spec.encoder ? { fingerprint: spec.encoder.fingerprint, fields: { equals: fieldNames(spec) } } : [],
  );
  await tx.collection.update({ where: { id: collectionId }, data: { history } });
  await tx.release.deleteMany({ where: { collectionId, number: { notIn: numbers } } });
  await tx.index.deleteMany({ where: { collectionId, fingerprint: { notIn: kept.map(indexFingerprint) } } });
  await tx.vectorSpace.deleteMany({ where: { collectionId, NOT: spaces } });
}

/** Every artifact that a row points to, what for, and whether it can be rebuilt. A fingerprint or a name may look like a key, and is none. */
export const USED_ARTIFACTS = `
  SELECT key, string_agg(DISTINCT format(use, name), ', and ') AS use, bool_and(derived) AS "isDerived"
  FROM "Collection" c JOIN (
    SELECT "collectionId", false AS derived, 'part of release ' || number || ' of "%s", which only a backup can bring back' AS use,
      (regexp_matches(regexp_replace(spec::text, '"(fingerprint|name)": "[^"]*"', '', 'g'), '"([0-9a-f]{64})"', 'g'))[1] AS key
      FROM "Release"
    UNION ALL SELECT "collectionId", true, 'some vectors of "%s", which are rebuilt when next loaded',
      unnest(ARRAY(SELECT artifact FROM "VectorSegment" WHERE "spaceId" = s.id) || graph) FROM "VectorSpace" s
    UNION ALL SELECT "collectionId", true, 'the keyword index of "%s", which is rebuilt when next loaded', artifact FROM "Index"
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
