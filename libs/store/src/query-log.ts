import type { Database } from './database';
import { Prisma } from './generated/client';

/** How often a query was searched or, with a document, how many more found that document helpful than did not. */
export interface LogEntry {
  collectionId: number;
  /** The query's `queryKey`. */
  key: string;
  text: string;
  /** Empty for a search. */
  documentId: string;
  count: number;
}

/** The entries `l` of the collection `c` that have not expired, up to the end of a WHERE clause. */
function keptEntries(collectionId: number): Prisma.Sql {
  return Prisma.sql`"LoggedQuery" l JOIN "Collection" c ON c.id = l."collectionId"
    WHERE c.id = ${collectionId} AND "lastAt" > now() AT TIME ZONE 'UTC' - make_interval(days => "logDays")`;
}

/** The searches of the collections that have opted in. It holds no caller, address or time but the latest. */
export class QueryLog {
  constructor(private readonly database: Database) {}

  /** Null stops the log, and deletes it. */
  async retain(collectionId: number, days: number | null): Promise<void> {
    await this.database.collection.update({ where: { id: collectionId }, data: { logDays: days } });
    await this.expire();
  }

  /** Entries must differ. Those of a collection without a log are dropped. */
  async add(entries: readonly LogEntry[]): Promise<void> {
    await this.database.$executeRaw`
      INSERT INTO "LoggedQuery" AS l ("collectionId", key, text, "documentId", count, "lastAt")
      SELECT e.*, now() AT TIME ZONE 'UTC' FROM json_to_recordset(${JSON.stringify(entries)}::json)
        AS e ("collectionId" int, key text, text text, "documentId" text, count int)
      JOIN "Collection" c ON c.id = e."collectionId" AND c."logDays" IS NOT NULL
      ON CONFLICT ("collectionId", key, "documentId") DO UPDATE SET count = l.count + excluded.count, "lastAt" = excluded."lastAt"`;
  }

  /** Those with feedback first, and then the commonest. */
  async top(collectionId: number, limit: number): Promise<(Omit<LogEntry, 'collectionId'> & { lastAt: Date })[]> {
    return this.database.$queryRaw`
      SELECT key, text, "documentId", count, "lastAt" FROM ${keptEntries(collectionId)}
      ORDER BY "documentId" = '', abs(count) DESC, "lastAt" DESC LIMIT ${limit}`;
  }

  /** The commonest searches. */
  searched(collectionId: number, limit: number): Promise<{ key: string; text: string; count: number }[]> {
    return this.database.$queryRaw`
      SELECT key, text, count FROM ${keptEntries(collectionId)} AND "documentId" = ''
      ORDER BY count DESC, "lastAt" DESC LIMIT ${limit}`;
  }

  /** The strongest feedback on documents that exist and are not yet judged for its query, which was searched so often. */
  unjudgedFeedback(
    collectionId: number,
    limit: number,
  ): Promise<(Omit<LogEntry, 'collectionId'> & { searches: number })[]> {
    return this.database.$queryRaw`
      SELECT key, text, "documentId", count, coalesce((
        SELECT s.count FROM "LoggedQuery" s WHERE s."collectionId" = c.id AND s.key = l.key AND s."documentId" = ''), 0) AS searches
      FROM ${keptEntries(collectionId)}
        AND EXISTS (SELECT FROM "Document" d WHERE d."collectionId" = c.id AND d.id = l."documentId" AND d.body IS NOT NULL)
        AND NOT EXISTS (
          SELECT FROM "Query" q JOIN "Judgment" j ON j."collectionId" = c.id AND j."queryId" = q.id
          WHERE q."collectionId" = c.id AND q.key = l.key AND j."documentId" = l."documentId")
      ORDER BY abs(count) DESC, "lastAt" DESC LIMIT ${limit}`;
  }

  async expire(): Promise<void> {
    await this.database.$executeRaw`
      DELETE FROM "LoggedQuery" USING "Collection" c WHERE c.id = "collectionId"
        AND ("logDays" IS NULL OR "lastAt" <= now() AT TIME ZONE 'UTC' - make_interval(days => "logDays"))`;
  }
}
