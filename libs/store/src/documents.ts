import { type Change, type Document, documentIn } from '@tandem/contracts';
import { started } from '@tandem/runtime';
import { type Database, LONG_TRANSACTION } from './database';
import { type ExpectedDocument, refuseIfChanged } from './expected-documents';
import { Prisma } from './generated/client';
import { type KeyRun, keysSql } from './text-keys';
import { Tombstones } from './tombstones';
import { applyWrites, type Write, type WriteOptions } from './writes';

/** A page of changes ends with the document that reaches either. */
const CHANGES_PER_PAGE = { count: 2000, bytes: 32 * 2 ** 20 };

const NO_KEYS: KeyRun = { fields: [], firstKey: null };

type ChangeRow = { id: string; seq: number; body: string | null; keys: string; bytesSoFar: number };

interface Page {
  after?: string;
  prefix?: string;
  limit: number;
}

function pageSql(collectionId: number, { after = '', prefix = '', limit }: Page): Prisma.Sql {
  return Prisma.sql`FROM "Document" WHERE "collectionId" = ${collectionId} AND id > ${after}
    AND id LIKE ${`${prefix.replace(/[\\%_]/g, '\\$&')}%`} AND body IS NOT NULL ORDER BY id LIMIT ${limit}`;
}

export class Documents {
  readonly tombstones: Tombstones;

  constructor(private readonly database: Database) {
    this.tombstones = new Tombstones(database);
  }

  /** Commits all of the write or none of it, and returns the collection's sequence number. */
  write(
    collectionId: number,
    write: Write & { expected?: ExpectedDocument[] },
    options?: WriteOptions,
  ): Promise<number> {
    return this.database.$transaction(async (tx) => {
      await refuseIfChanged(tx, collectionId, write.expected);
      return applyWrites(tx, collectionId, [write], options);
    }, LONG_TRANSACTION);
  }

  async get(collectionId: number, ids: string[]): Promise<Document[]> {
    const rows = await this.database.document.findMany({
      where: { collectionId, id: { in: ids }, body: { not: null } },
    });
    return rows.map(({ body }) => documentIn(body!));
  }

  /** How many documents and tombstones were last written by `seq` or before. */
  countUpTo(collectionId: number, seq: number): Promise<number> {
    return this.database.document.count({ where: { collectionId, seq: { lte: seq } } });
  }

  /** The bytes of JSON that `get` would read. */
  async bytesOf(collectionId: number, ids: string[]): Promise<number> {
    const [{ bytes }] = await this.database.$queryRaw<{ bytes: number }[]>`
      SELECT coalesce(sum(octet_length(body)), 0)::float8 AS bytes FROM "Document"
      WHERE "collectionId" = ${collectionId} AND id = ANY(${ids}::text[])`;
    return bytes;
  }

  async page(collectionId: number, page: Page): Promise<Document[]> {
    const rows = await this.database.$queryRaw<{ body: string }[]>`SELECT body ${pageSql(collectionId, page)}`;
    return rows.map(({ body }) => documentIn(body));
  }

  /** The bytes of each document that `page` would return, in its order. */
  async pageSizes(collectionId: number, page: Page): Promise<number[]> {
    const rows = await this.database.$queryRaw<{ bytes: number }[]>`
      SELECT octet_length(body) AS bytes ${pageSql(collectionId, page)}`;
    return rows.map(({ bytes }) => bytes);
  }

  /**
   * The latest state of every document written after `seq`, in the order of the writes, with its text keys for `index`.
   * A page is read while the last is used.
   */
  async *changesAfter(collectionId: number, seq: number, index: KeyRun = NO_KEYS): AsyncGenerator<Change[]> {
    const { count, bytes } = CHANGES_PER_PAGE;
    const pageAfter = (cursor: { seq: number; id: string }): Promise<ChangeRow[]> => {
      const page = this.database.$queryRaw<ChangeRow[]>`
        SELECT id, seq, body, to_json(${keysSql(index)})::text AS keys, "bytesSoFar" FROM (
          SELECT *, coalesce(sum(octet_length(body)) OVER (ORDER BY "collectionId", seq, id ROWS UNBOUNDED PRECEDING), 0)::float8 AS "bytesSoFar"
          FROM "Document"
          WHERE "collectionId" = ${collectionId} AND ("collectionId", seq, id) > (${collectionId}, ${cursor.seq}, ${cursor.id})
          ORDER BY "collectionId", seq, id LIMIT ${count}) AS next
        WHERE "bytesSoFar" - coalesce(octet_length(body), 0) < ${bytes} ORDER BY "collectionId", seq, id`;
      return started(page);
    };
    for (let next: Promise<ChangeRow[]> | undefined = pageAfter({ seq: seq + 1, id: '' }); next;) {
      const rows: ChangeRow[] = await next;
      const last = rows.at(-1);
      next = last && (rows.length === count || last.bytesSoFar >= bytes) ? pageAfter(last) : undefined;
      yield rows.map(({ id, seq, body, keys }) => ({ id, seq, body, textKeys: JSON.parse(keys) as string[] }));
    }
  }
}
