import { type Change, type Document, documentIn, started } from '@tandem/contracts';
import { type Database, LONG_TRANSACTION } from './database';
import { applyWrites, type Write, type WriteOptions } from './writes';

const CHANGES_PER_PAGE = 2000;

type ChangeRow = { id: string; seq: number; body: string | null; keys: string };

export class Documents {
  constructor(private readonly database: Database) {}

  /** Commits all of the write or none of it, and returns the collection's sequence number. */
  write(collectionId: number, write: Write, options?: WriteOptions): Promise<number> {
    return this.database.$transaction((tx) => applyWrites(tx, collectionId, [write], options), LONG_TRANSACTION);
  }

  async get(collectionId: number, ids: string[]): Promise<Document[]> {
    const rows = await this.database.document.findMany({
      where: { collectionId, id: { in: ids }, body: { not: null } },
    });
    return rows.map(({ body }) => documentIn(body!));
  }

  async page(
    collectionId: number,
    { after = '', prefix, limit }: { after?: string; prefix?: string; limit: number },
  ): Promise<Document[]> {
    const where = {
      collectionId,
      id: { gt: after, ...(prefix && { startsWith: prefix.replace(/[\\%_]/g, '\\$&') }) },
      body: { not: null },
    };
    const rows = await this.database.document.findMany({ where, orderBy: { id: 'asc' }, take: limit });
    return rows.map(({ body }) => documentIn(body!));
  }

  /** The latest state of every document written after `seq`, in the order of the writes. A page is read while the last is used. */
  async *changesAfter(collectionId: number, seq: number): AsyncGenerator<Change[]> {
    const pageAfter = (cursor: { seq: number; id: string }): Promise<ChangeRow[]> => {
      const page = this.database.$queryRaw<ChangeRow[]>`
        SELECT id, seq, body, to_json("textKeys")::text AS keys FROM "Document"
        WHERE "collectionId" = ${collectionId} AND ("collectionId", seq, id) > (${collectionId}, ${cursor.seq}, ${cursor.id})
        ORDER BY "collectionId", seq, id LIMIT ${CHANGES_PER_PAGE}`;
      return started(page);
    };
    for (let next: Promise<ChangeRow[]> | undefined = pageAfter({ seq: seq + 1, id: '' }); next;) {
      const rows: ChangeRow[] = await next;
      next = rows.length === CHANGES_PER_PAGE ? pageAfter(rows.at(-1)!) : undefined;
      yield rows.map(({ id, seq, body, keys }) => ({ id, seq, body, textKeys: JSON.parse(keys) as string[] }));
    }
  }
}
