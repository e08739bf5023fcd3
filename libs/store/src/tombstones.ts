import type { Change } from '@tandem/contracts';
import type { Database } from './database';

/** A replica that is behind a purge must check all of its ids, so tombstones gather until they are this share of them. */
const PURGE_SHARE = 0.1;

/** A deleted document leaves a row without a body, from which replicas learn of the delete, until that is purged. */
export class Tombstones {
  constructor(private readonly database: Database) {}

  /**
   * Purges those up to `seq`, if they are many for a collection of `size` documents. Returns false if a write held the
   * collection's lock, which it does not wait for.
   */
  async purge(collectionId: number, seq: number, size: number): Promise<boolean> {
    const count = await this.database.document.count({ where: { collectionId, body: null, seq: { lte: seq } } });
    if (count <= size * PURGE_SHARE) return true;
    const changed = await this.database.$executeRaw`
      WITH locked AS (SELECT id FROM "Collection" WHERE id = ${collectionId} FOR NO KEY UPDATE SKIP LOCKED),
        purged AS (DELETE FROM "Document" WHERE "collectionId" = (SELECT id FROM locked) AND body IS NULL AND seq <= ${seq} RETURNING seq)
      UPDATE "Collection" SET "purgedSeq" = greatest("purgedSeq", (SELECT max(seq) FROM purged)) WHERE id = (SELECT id FROM locked)`;
    return changed > 0;
  }

  async purgedSeq(collectionId: number): Promise<number> {
    const row = await this.database.collection.findUnique({ where: { id: collectionId }, select: { purgedSeq: true } });
    return row?.purgedSeq ?? 0;
  }

  /** One statement, so that each stand-in is no older than its document's delete, and older than any write that follows. */
  async purgedAmong(collectionId: number, ids: readonly string[]): Promise<Change[]> {
    const rows = await this.database.$queryRaw<{ id: string; seq: number }[]>`
      SELECT given.id, "purgedSeq" AS seq FROM "Collection" c, unnest(${ids}::text[]) AS given (id)
      WHERE c.id = ${collectionId} AND (SELECT seq FROM "Document" d WHERE d."collectionId" = c.id AND d.id = given.id) IS NULL`;
    return rows.map(({ id, seq }) => ({ id, seq, body: null, textKeys: [] }));
  }
}
