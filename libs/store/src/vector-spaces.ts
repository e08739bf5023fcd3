import { hash } from 'node:crypto';
import { type EncoderSpec, TandemError } from '@tandem/contracts';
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

export function textKey(text: string): string {
  return text && hash('sha256', text, 'base64url').slice(0, 22);
}

function fromRow(row: Row): VectorSpace {
  return { ...row, encoder: row.encoder as EncoderSpec };
}

/** Asks trainers to embed the documents up to `seq`. Asking for field vectors for the first time starts them over. */
export async function wantVectors(
  tx: Transaction,
  collectionId: number,
  encoder: EncoderSpec,
  seq: number,
): Promise<VectorSpace> {
  const [row] = await tx.$queryRaw<Row[]>`
    INSERT INTO "VectorSpace" AS s ("collectionId", fingerprint, encoder, "fieldVectors", "wantedSeq")
    VALUES (${collectionId}, ${encoder.fingerprint}, ${JSON.stringify(encoder)}::jsonb, ${encoder.fieldVectors}, ${seq})
    ON CONFLICT ("collectionId", fingerprint) DO UPDATE SET
      "wantedSeq" = greatest(s."wantedSeq", excluded."wantedSeq"), error = NULL,
      "embeddedSeq" = CASE WHEN excluded."fieldVectors" > s."fieldVectors" THEN 0 ELSE s."embeddedSeq" END,
      "fieldVectors" = s."fieldVectors" OR excluded."fieldVectors"
    RETURNING *`;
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

  /**
   * The texts that have no vectors yet, each with a document that holds it. Sharding by key sends the copies of a
   * text to one trainer.
   */
  missing(
    { id, collectionId, embeddedSeq, fieldVectors }: VectorSpace,
    shard: Shard = { index: 0, count: 1 },
  ): Promise<{ key: string; id: string }[]> {
    return this.database.$queryRaw`
      SELECT key, min(d.id) AS id FROM "Document" d, unnest("textKeys") WITH ORDINALITY AS slot (key, number)
      WHERE "collectionId" = ${collectionId} AND seq > ${embeddedSeq} AND body IS NOT NULL
        AND key <> '' AND (number = 1 OR ${fieldVectors}) AND (hashtext(key) & 65535) % ${shard.count} = ${shard.index}
        AND NOT EXISTS (SELECT FROM "EmbeddedText" WHERE "spaceId" = ${id} AND "textKey" = key)
      GROUP BY key ORDER BY key`;
  }

  embeddedCount(spaceId: number): Promise<number> {
    return this.database.embeddedText.count({ where: { spaceId } });
  }

  /** Segments are numbered under the space's lock, so a reader that asks for those after a number misses none. */
  async addSegment(spaceId: number, artifact: string, textKeys: string[], rows: number): Promise<void> {
    await this.database.$executeRaw`
      WITH space AS (
          UPDATE "VectorSpace" SET "segmentCount" = "segmentCount" + 1, "rowCount" = "rowCount" + ${rows}
          WHERE id = ${spaceId} RETURNING id, "segmentCount"),
        segment AS (INSERT INTO "VectorSegment" ("spaceId", number, artifact) SELECT id, "segmentCount", ${artifact} FROM space)
      INSERT INTO "EmbeddedText" ("spaceId", "textKey") SELECT id, unnest(${textKeys}::text[]) FROM space ON CONFLICT DO NOTHING`;
  }

  async vectorsAfter(
    collectionId: number,
    fingerprint: string,
    count: number,
  ): Promise<{ segments: string[]; graph: string | null }> {
    // The space is read before its segments, so its graph covers no row that they lack.
    const space = await this.database.vectorSpace.findUnique({
      where: { collectionId_fingerprint: { collectionId, fingerprint } },
    });
    if (!space || space.segmentCount === count) return { segments: [], graph: space?.graph ?? null };
    const where = { spaceId: space.id, number: { gt: count } };
    const rows = await this.database.vectorSegment.findMany({ where, orderBy: { number: 'asc' } });
    return { segments: rows.map(({ artifact }) => artifact), graph: space.graph };
  }

  async saveGraph(id: number, graph: string, graphRows: number): Promise<void> {
    await this.database.vectorSpace.updateMany({
      where: { id, graphRows: { lt: graphRows } },
      data: { graph, graphRows },
    });
  }

  /** Has no effect if field vectors have been asked for since `space` was read. */
  async markEmbedded({ id, fieldVectors }: VectorSpace, seq: number): Promise<void> {
    await this.database.vectorSpace.updateMany({
      where: { id, fieldVectors, embeddedSeq: { lt: seq } },
      data: { embeddedSeq: seq },
    });
  }

  async markFailed(id: number, error: string): Promise<void> {
    await this.database.vectorSpace.updateMany({ where: { id, error: null }, data: { error } });
  }
}
