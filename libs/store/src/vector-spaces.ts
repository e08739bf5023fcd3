import { type EncoderSpec, fieldNames, type IndexSpec, type StoredVectors, TandemError } from '@tandem/contracts';
import { ACTIVE, type Database, type Transaction } from './database';
import type { VectorSpace as Row } from './generated/client';
import { indexFingerprint, indexGone } from './indexes';
import { Segments } from './segments';
import { keysSql } from './text-keys';

export interface VectorSpace extends Omit<Row, 'encoder'> {
  encoder: EncoderSpec;
}

/** What tells one space from another. */
export type SpaceName = Pick<Row, 'collectionId' | 'fingerprint' | 'fields'>;

/** A text without vectors, a document that holds it, and the most bytes that such a document has. */
export interface MissingText {
  key: string;
  id: string;
  bytes: number;
}

/** One of `count` parts of a piece of work. */
export interface Shard {
  index: number;
  count: number;
}

function fromRow(row: Row): VectorSpace {
  return { ...row, encoder: row.encoder as EncoderSpec };
}

/**
 * Asks trainers to embed the documents up to `seq`, for a release that has an encoder. Asking for field vectors for the
 * first time starts them over.
 */
export async function wantVectors(
  tx: Transaction,
  collectionId: number,
  spec: IndexSpec,
  seq: number,
): Promise<VectorSpace> {
  const encoder = spec.encoder!;
  const [row] = await tx.$queryRaw<Row[]>`
    INSERT INTO "VectorSpace" AS s ("collectionId", fingerprint, encoder, "fieldVectors", "wantedSeq", fields, "firstKey")
    SELECT "collectionId", ${encoder.fingerprint}, ${JSON.stringify(encoder)}::jsonb, ${encoder.fieldVectors}, ${seq}, fields, "firstKey"
    FROM "Index" WHERE "collectionId" = ${collectionId} AND fingerprint = ${indexFingerprint(spec)} FOR KEY SHARE
    ON CONFLICT ("collectionId", fingerprint, "firstKey") DO UPDATE SET
      "wantedSeq" = greatest(s."wantedSeq", excluded."wantedSeq"), error = NULL,
      "embeddedSeq" = CASE WHEN excluded."fieldVectors" > s."fieldVectors" THEN 0 ELSE s."embeddedSeq" END,
      "fieldVectors" = s."fieldVectors" OR excluded."fieldVectors"
    RETURNING *`;
  if (!row) throw indexGone();
  return fromRow(row);
}

export class VectorSpaces {
  readonly segments: Segments;

  constructor(private readonly database: Database) {
    this.segments = new Segments(database);
  }

  want(collectionId: number, spec: IndexSpec, seq: number): Promise<VectorSpace> {
    return wantVectors(this.database, collectionId, spec, seq);
  }

  async get(id: number): Promise<VectorSpace> {
    const row = await this.database.vectorSpace.findUnique({ where: { id } });
    if (!row) throw new TandemError('NOT_FOUND', 'The collection has been deleted.');
    return fromRow(row);
  }

  /** Null for a release without a model, and until its vectors are first wanted. */
  async find(collectionId: number, spec: IndexSpec): Promise<VectorSpace | null> {
    if (!spec.encoder) return null;
    const row = await this.database.vectorSpace.findFirst({
      where: { collectionId, fingerprint: spec.encoder.fingerprint, fields: { equals: fieldNames(spec) } },
    });
    return row && fromRow(row);
  }

  async behind(): Promise<VectorSpace[]> {
    const where = { error: null, embeddedSeq: { lt: this.database.vectorSpace.fields.wantedSeq } };
    return (await this.database.vectorSpace.findMany({ where })).map(fromRow);
  }

  /** The spaces that were written to since they were last looked over for compaction. Those being tuned wait. */
  async unchecked(): Promise<number[]> {
    const rows = await this.database.$queryRaw<{ id: number }[]>`
      SELECT s.id FROM "VectorSpace" s JOIN "Collection" c ON c.id = s."collectionId"
      WHERE "checkedSeq" < c.seq AND error IS NULL AND ("checkAfter" IS NULL OR "checkAfter" <= ${new Date()})
        AND NOT EXISTS (SELECT FROM "Run" r WHERE r."collectionId" = c.id AND status = ANY(${ACTIVE.status.in}::text[]))`;
    return rows.map(({ id }) => id);
  }

  async markChecked(id: number, checkedSeq: number, pauseMs: number): Promise<void> {
    const data = { checkedSeq, checkAfter: new Date(Date.now() + pauseMs) };
    await this.database.vectorSpace.updateMany({ where: { id }, data });
  }

  /** The texts that have no vectors yet. Sharding by key sends the copies of a text to one trainer. */
  missing(space: VectorSpace, shard: Shard = { index: 0, count: 1 }): Promise<MissingText[]> {
    const { id, collectionId, embeddedSeq, fieldVectors } = space;
    return this.database.$queryRaw`
      SELECT key, min(d.id) AS id, max(octet_length(body)) AS bytes FROM "Document" d, unnest(${keysSql(space, fieldVectors ? undefined : 1)}) AS key
      WHERE "collectionId" = ${collectionId} AND seq > ${embeddedSeq} AND body IS NOT NULL
        AND key <> '' AND (hashtext(key) & 65535) % ${shard.count} = ${shard.index}
        AND NOT EXISTS (SELECT FROM "EmbeddedText" WHERE "spaceId" = ${id} AND "textKey" = key)
      GROUP BY key ORDER BY key`;
  }

  /** The ids of the collection's other spaces under the same encoder, newest first. */
  async withSameEncoder({ id, collectionId, fingerprint }: VectorSpace): Promise<number[]> {
    const where = { collectionId, fingerprint, id: { not: id } };
    return (await this.database.vectorSpace.findMany({ where, orderBy: { id: 'desc' } })).map((space) => space.id);
  }

  /** Those of the texts that a space has vectors for. */
  async embeddedAmong(spaceId: number, keys: string[]): Promise<string[]> {
    const rows = await this.database.$queryRaw<{ key: string }[]>`
      SELECT "textKey" AS key FROM "EmbeddedText" WHERE "spaceId" = ${spaceId} INTERSECT SELECT unnest(${keys}::text[])`;
    return rows.map(({ key }) => key);
  }

  embeddedCount(spaceId: number): Promise<number> {
    return this.database.embeddedText.count({ where: { spaceId } });
  }

  async markDamaged({ collectionId, fingerprint, fields }: SpaceName, generation: number): Promise<void> {
    await this.database.vectorSpace.updateMany({
      where: { collectionId, fingerprint, fields: { equals: fields }, generation },
      data: { isDamaged: true, embeddedSeq: 0, error: null },
    });
  }

  async vectorsAfter({ collectionId, fingerprint, fields }: SpaceName, number: number): Promise<StoredVectors> {
    const [stored] = await this.database.$queryRaw<StoredVectors[]>`
      SELECT generation, graph, later.* FROM "VectorSpace" s, LATERAL (
        SELECT coalesce(array_agg(artifact ORDER BY number), '{}') AS segments, coalesce(array_agg(number ORDER BY number), '{}') AS numbers
        FROM "VectorSegment" WHERE "spaceId" = s.id AND number > ${number}) AS later
      WHERE "collectionId" = ${collectionId} AND fingerprint = ${fingerprint} AND fields = ${fields}::text[]`;
    return stored ?? { generation: 0, segments: [], numbers: [], graph: null };
  }

  async saveGraph({ id, generation }: VectorSpace, graph: string, graphRows: number): Promise<void> {
    await this.database.vectorSpace.updateMany({
      where: { id, generation, graphRows: { lt: graphRows } },
      data: { graph, graphRows },
    });
  }

  /** Has no effect if field vectors have been asked for, damage reported or vectors dropped since `space` was read. */
  async markEmbedded({ id, fieldVectors, generation }: VectorSpace, seq: number): Promise<void> {
    await this.database.vectorSpace.updateMany({
      where: { id, fieldVectors, generation, isDamaged: false, embeddedSeq: { lt: seq } },
      data: { embeddedSeq: seq },
    });
  }

  async markFailed(id: number, error: string): Promise<void> {
    await this.database.vectorSpace.updateMany({ where: { id, error: null }, data: { error } });
  }
}
