import { hash } from 'node:crypto';
import { type EncoderSpec, type StoredVectors, TandemError } from '@tandem/contracts';
import { type Database, LONG_TRANSACTION, type Transaction } from './database';
import type { VectorSpace as Row } from './generated/client';

export interface VectorSpace extends Omit<Row, 'encoder'> {
  encoder: EncoderSpec;
}

interface Segment {
  artifact: string;
  textKeys: string[];
  rows: number;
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

  async find(collectionId: number, fingerprint: string): Promise<VectorSpace | null> {
    const row = await this.database.vectorSpace.findUnique({
      where: { collectionId_fingerprint: { collectionId, fingerprint } },
    });
    return row && fromRow(row);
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
  async addSegment(
    spaceId: number,
    { artifact, textKeys, rows }: Segment,
    tx: Transaction = this.database,
  ): Promise<void> {
    await tx.$executeRaw`
      WITH space AS (
          UPDATE "VectorSpace" SET "segmentCount" = "segmentCount" + 1, "rowCount" = "rowCount" + ${rows}
          WHERE id = ${spaceId} RETURNING id, "segmentCount"),
        segment AS (INSERT INTO "VectorSegment" ("spaceId", number, artifact) SELECT id, "segmentCount", ${artifact} FROM space)
      INSERT INTO "EmbeddedText" ("spaceId", "textKey") SELECT id, unnest(${textKeys}::text[]) FROM space ON CONFLICT DO NOTHING`;
  }

  /** Starts the space's next generation with these segments. Whatever they lack is then missing. */
  async replaceSegments(id: number, segments: Segment[]): Promise<void> {
    await this.database.$transaction(async (tx) => {
      const blank = { segmentCount: 0, rowCount: 0, graph: null, graphRows: 0, embeddedSeq: 0, isDamaged: false };
      await tx.vectorSpace.update({
        where: { id },
        data: { ...blank, generation: { increment: 1 }, segments: { deleteMany: {} }, texts: { deleteMany: {} } },
      });
      for (const segment of segments) await this.addSegment(id, segment, tx);
    }, LONG_TRANSACTION);
  }

  async markDamaged(collectionId: number, fingerprint: string, generation: number): Promise<void> {
    await this.database.vectorSpace.updateMany({
      where: { collectionId, fingerprint, generation },
      data: { isDamaged: true, embeddedSeq: 0, error: null },
    });
  }

  async vectorsAfter(collectionId: number, fingerprint: string, count: number): Promise<StoredVectors> {
    const [stored] = await this.database.$queryRaw<StoredVectors[]>`
      SELECT generation, graph, ARRAY(SELECT artifact FROM "VectorSegment" WHERE "spaceId" = s.id AND number > ${count} ORDER BY number) AS segments
      FROM "VectorSpace" s WHERE "collectionId" = ${collectionId} AND fingerprint = ${fingerprint}`;
    return stored ?? { generation: 0, segments: [], graph: null };
  }

  async saveGraph(id: number, graph: string, graphRows: number): Promise<void> {
    await this.database.vectorSpace.updateMany({
      where: { id, graphRows: { lt: graphRows } },
      data: { graph, graphRows },
    });
  }

  /** Has no effect if field vectors have been asked for, or damage reported, since `space` was read. */
  async markEmbedded({ id, fieldVectors }: VectorSpace, seq: number): Promise<void> {
    await this.database.vectorSpace.updateMany({
      where: { id, fieldVectors, isDamaged: false, embeddedSeq: { lt: seq } },
      data: { embeddedSeq: seq },
    });
  }

  async markFailed(id: number, error: string): Promise<void> {
    await this.database.vectorSpace.updateMany({ where: { id, error: null }, data: { error } });
  }
}
