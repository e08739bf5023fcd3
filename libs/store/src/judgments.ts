import { type JudgedQuery, type Judgment, type Query, queryKey, TandemError } from '@tandem/contracts';
import { sum } from '@tandem/lists';
import { mapYielding } from '@tandem/runtime';
import { lockCollection } from './collections';
import { type Database, LONG_TRANSACTION } from './database';
import { Prisma } from './generated/client';
import { freeIds, groupedBy, mainFirst, storedIds } from './query-ids';

export interface StoredQuery extends Query {
  judgments: Pick<Judgment, 'documentId' | 'grade' | 'author' | 'reason'>[];
}

export class Judgments {
  constructor(private readonly database: Database) {}

  /** Queries by id, each with its judgments. */
  page(collectionId: number, { after = '', limit }: { after?: string; limit: number }): Promise<StoredQuery[]> {
    return this.stored(collectionId, Prisma.sql`id > ${after} ORDER BY id LIMIT ${limit}`);
  }

  withIds(collectionId: number, ids: string[]): Promise<StoredQuery[]> {
    return this.stored(collectionId, Prisma.sql`id = ANY(${ids}::text[])`);
  }

  /**
   * For each text, the stored query that it is, or else the one that judging it would add. Where twins are stored,
   * that is the main one, with the judgments of them all.
   */
  async forTexts(collectionId: number, texts: readonly string[]): Promise<StoredQuery[]> {
    const keys = await mapYielding(texts, queryKey);
    const twins = groupedBy(await this.stored(collectionId, Prisma.sql`key = ANY(${keys}::text[])`), ({ text }) =>
      queryKey(text),
    );
    const newIds = await freeIds(
      this.database,
      collectionId,
      texts.filter((_, i) => !twins.has(keys[i])),
    );
    return texts.map((text, i) => {
      const stored = mainFirst(twins.get(keys[i]) ?? []);
      if (stored.length === 0) return { id: newIds.get(text)!, text: text.trim(), judgments: [] };
      const byDocument = groupedBy(
        stored.flatMap(({ judgments }) => judgments),
        ({ documentId }) => documentId,
      );
      return { ...stored[0], judgments: [...byDocument.values()].map(([first]) => first) };
    });
  }

  /** The queries that have judgments, by id. */
  async judged(collectionId: number): Promise<JudgedQuery[]> {
    const pair = Prisma.sql`json_build_array("documentId", grade)`;
    return (await this.select<[string, number]>(collectionId, pair, Prisma.sql`TRUE ORDER BY id`))
      .filter(({ judgments }) => judgments.length > 0)
      .map(({ judgments, ...query }) => ({ ...query, grades: new Map(judgments) }));
  }

  /** The texts of the queries with the fewest judgments. Twins count as one. */
  async leastJudged(collectionId: number, limit: number): Promise<string[]> {
    const rows = await this.database.$queryRaw<{ text: string }[]>`
      SELECT min(q.text) AS text FROM "Query" q LEFT JOIN "Judgment" j ON j."collectionId" = q."collectionId" AND j."queryId" = q.id
      WHERE q."collectionId" = ${collectionId} GROUP BY q.key ORDER BY count(j."queryId"), md5(q.key) LIMIT ${limit}`;
    return rows.map(({ text }) => text);
  }

  async delete(collectionId: number, pairs: { queryId: string; documentId: string }[]): Promise<number> {
    const ids = await storedIds(
      this.database,
      collectionId,
      pairs.map(({ queryId }) => queryId),
    );
    const queryIds = pairs.map(({ queryId }) => ids.get(queryId) ?? queryId);
    return this.database.$executeRaw`
      DELETE FROM "Judgment" WHERE "collectionId" = ${collectionId} AND ("queryId", "documentId") IN (
        SELECT * FROM unnest(${queryIds}::text[], ${pairs.map(({ documentId }) => documentId)}::text[]))`;
  }

  /** Deletes queries with their judgments, and says how many. If an id or a text is no query's, nothing is deleted. */
  deleteQueries(
    collectionId: number,
    { ids = [], texts = [], unjudged = false }: { ids?: string[]; texts?: string[]; unjudged?: boolean },
  ): Promise<{ queries: number; judgments: number }> {
    return this.database.$transaction(async (tx) => {
      await lockCollection(tx, collectionId);
      const [known, keys] = [await storedIds(tx, collectionId, ids), await mapYielding(texts, queryKey)];
      const deleted = await tx.$queryRaw<{ key: string; judgments: number }[]>`
        WITH counted AS (
          SELECT id, (SELECT count(*)::int FROM "Judgment" WHERE "collectionId" = ${collectionId} AND "queryId" = q.id) AS judgments
          FROM "Query" q WHERE "collectionId" = ${collectionId})
        DELETE FROM "Query" q USING counted WHERE "collectionId" = ${collectionId} AND q.id = counted.id
          AND (q.id = ANY(${[...known.values()]}::text[]) OR key = ANY(${keys}::text[]) OR (${unjudged} AND judgments = 0))
        RETURNING key, judgments`;
      const deletedKeys = new Set(deleted.map(({ key }) => key));
      const [id, text] = [ids.find((id) => !known.has(id)), texts.find((_, i) => !deletedKeys.has(keys[i]))];
      if (id !== undefined) throw new TandemError('NOT_FOUND', `No query has the id "${id}".`);
      if (text !== undefined) throw new TandemError('NOT_FOUND', `No query has the text "${text}".`);
      return { queries: deleted.length, judgments: sum(deleted.map(({ judgments }) => judgments)) };
    }, LONG_TRANSACTION);
  }

  private stored(collectionId: number, which: Prisma.Sql): Promise<StoredQuery[]> {
    const whole = Prisma.sql`json_build_object('documentId', "documentId", 'grade', grade, 'author', author, 'reason', reason)`;
    return this.select(collectionId, whole, which);
  }

  private async select<T>(
    collectionId: number,
    judgment: Prisma.Sql,
    which: Prisma.Sql,
  ): Promise<(Query & { judgments: T[] })[]> {
    const rows = await this.database.$queryRaw<{ json: string }[]>`
      SELECT json_strip_nulls(json_build_object(
        'id', id, 'text', text, 'split', split, 'language', language, 'tags', nullif(tags, '{}'), 'judgments', (
          SELECT coalesce(json_agg(${judgment} ORDER BY "documentId"), '[]') FROM "Judgment"
          WHERE "collectionId" = ${collectionId} AND "queryId" = "Query".id)))::text AS json
      FROM "Query" WHERE "collectionId" = ${collectionId} AND ${which}`;
    return rows.map(({ json }) => JSON.parse(json) as Query & { judgments: T[] });
  }
}
