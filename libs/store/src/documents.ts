import type { Change, Document } from '@tandem/contracts';
import { type Database, LONG_TRANSACTION } from './database';
import { applyWrites, type Write, type WriteOptions } from './writes';

const CHANGES_PER_PAGE = 2000;

function parseBody(body: string): Document {
  return JSON.parse(body) as Document;
}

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
    return rows.map(({ body }) => parseBody(body!));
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
    return rows.map(({ body }) => parseBody(body!));
  }

  /** The latest state of every document written after `seq`, in the order of the writes. */
  async *changesAfter(collectionId: number, seq: number): AsyncGenerator<Change[]> {
    let cursor = { seq: seq + 1, id: '' };
    for (;;) {
      const rows = await this.database.$queryRaw<
        { id: string; seq: number; body: string | null; textKeys: string[] }[]
      >`
        SELECT id, seq, body, "textKeys" FROM "Document"
        WHERE "collectionId" = ${collectionId} AND ("collectionId", seq, id) > (${collectionId}, ${cursor.seq}, ${cursor.id})
        ORDER BY "collectionId", seq, id LIMIT ${CHANGES_PER_PAGE}`;
      yield rows.map(({ body, ...row }) => ({ ...row, document: body === null ? null : parseBody(body) }));
      if (rows.length < CHANGES_PER_PAGE) return;
      cursor = rows.at(-1)!;
    }
  }
}
