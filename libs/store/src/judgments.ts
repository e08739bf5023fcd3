import type { JudgedQuery, Judgment, Query } from '@tandem/contracts';
import type { Database } from './database';
import { Prisma } from './generated/client';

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

  /** Those that are this text but for case and the spaces around it. */
  withText(collectionId: number, text: string): Promise<StoredQuery[]> {
    return this.stored(collectionId, Prisma.sql`lower(btrim(text)) = lower(btrim(${text})) ORDER BY id`);
  }

  /** The queries that have judgments, by id. */
  async judged(collectionId: number): Promise<JudgedQuery[]> {
    return (await this.graded(collectionId, Prisma.sql`TRUE ORDER BY id`)).filter(({ grades }) => grades.size > 0);
  }

  /** The `limit` queries with the fewest judgments, and those that are one of `texts` but for case. */
  leastJudged(collectionId: number, limit: number, texts: string[]): Promise<JudgedQuery[]> {
    return this.graded(
      collectionId,
      Prisma.sql`(lower(text) IN (SELECT lower(unnest(${texts}::text[]))) OR id IN (
        SELECT q.id FROM "Query" q LEFT JOIN "Judgment" j ON j."collectionId" = q."collectionId" AND j."queryId" = q.id
        WHERE q."collectionId" = ${collectionId} GROUP BY q.id ORDER BY count(j."queryId"), md5(q.id) LIMIT ${limit}))`,
    );
  }

  async delete(collectionId: number, pairs: { queryId: string; documentId: string }[]): Promise<number> {
    return this.database.$executeRaw`
      DELETE FROM "Judgment" WHERE "collectionId" = ${collectionId} AND ("queryId", "documentId") IN (
        SELECT * FROM unnest(${pairs.map(({ queryId }) => queryId)}::text[], ${pairs.map(({ documentId }) => documentId)}::text[]))`;
  }

  private async graded(collectionId: number, which: Prisma.Sql): Promise<JudgedQuery[]> {
    const rows = await this.select<[string, number]>(
      collectionId,
      Prisma.sql`json_build_array("documentId", grade)`,
      which,
    );
    return rows.map(({ judgments, ...query }) => ({ ...query, grades: new Map(judgments) }));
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
