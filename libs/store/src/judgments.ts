import type { JudgedQuery, Split } from '@tandem/contracts';
import type { Database } from './database';

export class Judgments {
  constructor(private readonly database: Database) {}

  /** Queries by id, each with its grades. */
  async queries(
    collectionId: number,
    { after = '', limit }: { after?: string; limit?: number } = {},
  ): Promise<JudgedQuery[]> {
    const rows = await this.database.$queryRaw<
      { id: string; text: string; split: Split | null; grades: [string, number][] | null }[]
    >`
      SELECT id, text, split, (
        SELECT json_agg(json_build_array("documentId", grade) ORDER BY "documentId") FROM "Judgment"
        WHERE "collectionId" = ${collectionId} AND "queryId" = "Query".id) AS grades
      FROM "Query" WHERE "collectionId" = ${collectionId} AND id > ${after} ORDER BY id LIMIT ${limit ?? null}`;
    return rows.map(({ id, text, split, grades }) => ({
      id,
      text,
      split: split ?? undefined,
      grades: new Map(grades),
    }));
  }

  async judged(collectionId: number): Promise<JudgedQuery[]> {
    return (await this.queries(collectionId)).filter(({ grades }) => grades.size > 0);
  }

  async delete(collectionId: number, pairs: { queryId: string; documentId: string }[]): Promise<number> {
    return this.database.$executeRaw`
      DELETE FROM "Judgment" WHERE "collectionId" = ${collectionId} AND ("queryId", "documentId") IN (
        SELECT * FROM unnest(${pairs.map(({ queryId }) => queryId)}::text[], ${pairs.map(({ documentId }) => documentId)}::text[]))`;
  }
}
