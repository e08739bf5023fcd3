import { type Document, type EncoderSpec, TandemError } from '@tandem/contracts';
import type { Database, Transaction } from './database';
import type { VectorSpace as Row } from './generated/client';

export interface VectorSpace extends Omit<Row, 'encoder'> {
  encoder: EncoderSpec;
}

/** One of `count` parts of a piece of work. */
export interface Shard {
  index: number;
  count: number;
}

function fromRow(row: Row): VectorSpace {
  return { ...row, encoder: row.encoder as EncoderSpec };
}

/** Asks trainers to embed the collection's documents up to `seq`. */
export async function wantVectors(
  tx: Transaction,
  collectionId: number,
  encoder: EncoderSpec,
  seq: number,
): Promise<VectorSpace> {
  const [row] = await tx.$queryRaw<Row[]>`
    INSERT INTO "VectorSpace" ("collectionId", fingerprint, encoder, "wantedSeq")
    VALUES (${collectionId}, ${encoder.fingerprint}, ${JSON.stringify(encoder)}::jsonb, ${seq})
    ON CONFLICT ("collectionId", fingerprint)
    DO UPDATE SET "wantedSeq" = greatest("VectorSpace"."wantedSeq", excluded."wantedSeq"), error = NULL RETURNING *`;
  return fromRow(row);
}

export class VectorSpaces {
  constructor(private readonly database: Database) {}

  want(collectionId: number, encoder: EncoderSpec, seq: number): Promise<VectorSpace> {
    return wantVectors(this.database, collectionId, encoder, seq);
  }

  async get(id: number): Promise<VectorSpace> {
    const row = await this.database.vectorSpace.findUnique({ where: { id } });
    if (!row) throw new TandemError('NOT_FOUND', 'The collection has been deleted.');
    return fromRow(row);
  }

  async behind(): Promise<VectorSpace[]> {
    const where = { error: null, embeddedSeq: { lt: this.database.vectorSpace.fields.wantedSeq } };
    return (await this.database.vectorSpace.findMany({ where })).map(fromRow);
  }

  /** The keys of the texts that have no vectors yet. Sharding by key sends the copies of a text to one trainer. */
  async missing(
    { id, collectionId, embeddedSeq }: VectorSpace,
    shard: Shard = { index: 0, count: 1 },
  ): Promise<string[]> {
    const rows = await this.database.$queryRaw<{ textKey: string }[]>`
      SELECT DISTINCT "textKey" FROM "Document" d
      WHERE "collectionId" = ${collectionId} AND seq > ${embeddedSeq} AND body IS NOT NULL
        AND ('x' || left("textKey", 7))::bit(28)::int % ${shard.count} = ${shard.index}
        AND NOT EXISTS (SELECT FROM "EmbeddedText" e WHERE "spaceId" = ${id} AND e."textKey" = d."textKey")`;
    return rows.map(({ textKey }) => textKey);
  }

  /** One document for each of the texts that the collection still has. */
  async texts(collectionId: number, textKeys: string[]): Promise<{ textKey: string; document: Document }[]> {
    const rows = await this.database.$queryRaw<{ textKey: string; body: string }[]>`
      SELECT DISTINCT ON ("textKey") "textKey", body FROM "Document"
      WHERE "collectionId" = ${collectionId} AND "textKey" = ANY(${textKeys}::text[]) AND body IS NOT NULL`;
    return rows.map(({ textKey, body }) => ({ textKey, document: JSON.parse(body) as Document }));
  }

  embeddedCount(spaceId: number): Promise<number> {
    return this.database.embeddedText.count({ where: { spaceId } });
  }

  /** Segments are numbered under the space's lock, so a reader that asks for those after a number misses none. */
  async addSegment(spaceId: number, artifact: string, textKeys: string[]): Promise<void> {
    await this.database.$executeRaw`
      WITH space AS (UPDATE "VectorSpace" SET "segmentCount" = "segmentCount" + 1 WHERE id = ${spaceId} RETURNING id, "segmentCount"),
        segment AS (INSERT INTO "VectorSegment" ("spaceId", number, artifact) SELECT id, "segmentCount", ${artifact} FROM space)
      INSERT INTO "EmbeddedText" ("spaceId", "textKey") SELECT id, unnest(${textKeys}::text[]) FROM space ON CONFLICT DO NOTHING`;
  }

  async segmentsAfter(collectionId: number, fingerprint: string, count: number): Promise<string[]> {
    const where = { space: { collectionId, fingerprint }, number: { gt: count } };
    const rows = await this.database.vectorSegment.findMany({ where, orderBy: { number: 'asc' } });
    return rows.map(({ artifact }) => artifact);
  }

  async markEmbedded(id: number, seq: number): Promise<void> {
    await this.database.vectorSpace.updateMany({ where: { id, embeddedSeq: { lt: seq } }, data: { embeddedSeq: seq } });
  }

  async markFailed(id: number, error: string): Promise<void> {
    await this.database.vectorSpace.updateMany({ where: { id, error: null }, data: { error } });
  }
}
