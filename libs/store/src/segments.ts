import { sum } from '@tandem/lists';
import { type Database, LONG_TRANSACTION, type Transaction } from './database';
import type { VectorSegment as StoredSegment, VectorSpace } from './generated/client';
import { type KeyRun, keysSql } from './text-keys';

export type { StoredSegment };

/** An artifact of vectors, of which `counts[i]` rows belong to the text `keys[i]`. */
export interface NewSegment {
  artifact: string;
  keys: string[];
  counts: number[];
}

/** What takes the place of all of a space's segments. */
export interface Generation {
  segments: NewSegment[];
  graph: string | null;
  /** Of the documents up to this write, none has lost its vectors. */
  wholeSeq: number;
}

/** Segments are numbered under the space's lock, so a reader that asks for those after a number misses none. */
async function addSegment(tx: Transaction, spaceId: number, { artifact, keys, counts }: NewSegment): Promise<void> {
  const rows = sum(counts);
  await tx.$executeRaw`
    WITH space AS (
        UPDATE "VectorSpace" SET "segmentCount" = "segmentCount" + 1, "rowCount" = "rowCount" + ${rows}
        WHERE id = ${spaceId} RETURNING id, "segmentCount"),
      segment AS (
        INSERT INTO "VectorSegment" ("spaceId", number, artifact, rows) SELECT id, "segmentCount", ${artifact}, ${rows} FROM space)
    INSERT INTO "EmbeddedText" ("spaceId", "textKey", rows)
    SELECT id, unnest(${keys}::text[]), unnest(${counts}::int[]) FROM space ON CONFLICT DO NOTHING`;
}

/** Takes the space's lock until the transaction ends. */
async function lockSpace(tx: Transaction, id: number): Promise<VectorSpace | undefined> {
  return (await tx.$queryRaw<VectorSpace[]>`SELECT * FROM "VectorSpace" WHERE id = ${id} FOR NO KEY UPDATE`)[0];
}

/** The files that hold each vector space's rows, in order. */
export class Segments {
  constructor(private readonly database: Database) {}

  add(spaceId: number, segment: NewSegment): Promise<void> {
    return addSegment(this.database, spaceId, segment);
  }

  list(spaceId: number): Promise<StoredSegment[]> {
    return this.database.vectorSegment.findMany({ where: { spaceId }, orderBy: { number: 'asc' } });
  }

  async saveRows({ spaceId, artifact }: StoredSegment, rows: number): Promise<void> {
    await this.database.vectorSegment.updateMany({ where: { spaceId, artifact }, data: { rows } });
  }

  /** The embedded texts that no document has any more, each with its number of rows. */
  async deadTexts(space: Pick<VectorSpace, 'id' | 'collectionId'> & KeyRun): Promise<Map<string, number>> {
    const { id, collectionId } = space;
    // Unlike a join, EXCEPT has no plan that is quadratic when the statistics are out of date.
    const dead = await this.database.$queryRaw<{ key: string; rows: number }[]>`
      SELECT key, (SELECT rows FROM "EmbeddedText" WHERE "spaceId" = ${id} AND "textKey" = key) AS rows FROM (
        SELECT "textKey" AS key FROM "EmbeddedText" WHERE "spaceId" = ${id}
        EXCEPT SELECT unnest(${keysSql(space)}) FROM "Document" WHERE "collectionId" = ${collectionId} AND body IS NOT NULL) AS dead`;
    return new Map(dead.map(({ key, rows }) => [key, rows]));
  }

  /**
   * Puts one segment in the place of some that follow one another. It has their rows in their order, and the number of
   * the last, so a reader that has them all need not read it. Does nothing if they have been replaced meanwhile.
   */
  async merge(
    { id: spaceId, generation }: Pick<VectorSpace, 'id' | 'generation'>,
    parts: StoredSegment[],
    artifact: string,
  ): Promise<void> {
    await this.database.$transaction(async (tx) => {
      const where = { spaceId, OR: parts.map((part) => ({ number: part.number, artifact: part.artifact })) };
      if ((await lockSpace(tx, spaceId))?.generation !== generation) return;
      if ((await tx.vectorSegment.count({ where })) < parts.length) return;
      await tx.vectorSegment.deleteMany({ where });
      const rows = sum(parts.map((part) => part.rows!));
      await tx.vectorSegment.create({ data: { spaceId, number: parts.at(-1)!.number, artifact, rows } });
    }, LONG_TRANSACTION);
  }

  /**
   * Starts the space's next generation. Whatever that lacks is then missing, and is embedded if a document needs it.
   * Returns false, and changes nothing, if a segment has been added or replaced since `space` was read.
   */
  replace(
    { id, generation, segmentCount }: Pick<VectorSpace, 'id' | 'generation' | 'segmentCount'>,
    { segments, graph, wholeSeq }: Generation,
  ): Promise<boolean> {
    return this.database.$transaction(async (tx) => {
      const now = await lockSpace(tx, id);
      if (now?.generation !== generation || now.segmentCount !== segmentCount) return false;
      const data = {
        generation: generation + 1,
        embeddedSeq: Math.min(now.embeddedSeq, wholeSeq),
        isDamaged: false,
        segmentCount: 0,
        rowCount: 0,
        graph,
        graphRows: graph ? sum(segments.map(({ counts }) => sum(counts))) : 0,
        segments: { deleteMany: {} },
        texts: { deleteMany: {} },
      };
      await tx.vectorSpace.update({ where: { id }, data });
      for (const segment of segments) await addSegment(tx, id, segment);
      return true;
    }, LONG_TRANSACTION);
  }
}
