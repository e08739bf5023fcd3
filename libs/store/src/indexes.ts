import { hash } from 'node:crypto';
import { type Change, documentIn, fieldNames, type IndexSpec, TandemError } from '@tandem/contracts';
import { mapYielding } from '@tandem/runtime';
import { lockCollection } from './collections';
import { type Database, LONG_TRANSACTION, type Transaction } from './database';
import type { Index } from './generated/client';
import { freeFirstKey, keyLines, textKeysOf } from './text-keys';

export type { Index };

/** What an engine must keep: each index, and the encoders that it has vectors of. */
export interface IndexInUse {
  id: number;
  encoders: string[];
}

/**
 * Releases with equal fingerprints share their documents and inverted index. Under that, they have a vector space for
 * each encoder's fingerprint, so a tuned encoder needs no second copy of the rest.
 */
export function indexFingerprint({ lexical, encoder }: IndexSpec): string {
  return hash(
    'sha256',
    JSON.stringify([fieldNames({ lexical }), lexical.language, lexical.analysis, encoder !== null]),
  );
}

/** From now on every write is keyed for the index too. The collection must be locked. */
export async function addIndex(tx: Transaction, collectionId: number, spec: IndexSpec): Promise<Index> {
  const [fingerprint, fields] = [indexFingerprint(spec), fieldNames(spec)];
  const others = await tx.index.findMany({ where: { collectionId } });
  const firstKey = spec.encoder && freeFirstKey(others, fields);
  return (
    others.find((index) => index.fingerprint === fingerprint) ??
    tx.index.create({ data: { collectionId, fingerprint, fields, firstKey } })
  );
}

export function indexGone(): TandemError {
  return new TandemError('NOT_FOUND', 'The index has been deleted, with its release or its collection.');
}

export class Indexes {
  constructor(private readonly database: Database) {}

  /** The documents that are already stored lack its keys until `addTextKeys` has been through them. */
  add(collectionId: number, spec: IndexSpec): Promise<Index> {
    return this.database.$transaction(async (tx) => {
      await lockCollection(tx, collectionId);
      return addIndex(tx, collectionId, spec);
    }, LONG_TRANSACTION);
  }

  async of(collectionId: number, spec: IndexSpec): Promise<Index> {
    const index = await this.database.index.findUnique({
      where: { collectionId_fingerprint: { collectionId, fingerprint: indexFingerprint(spec) } },
    });
    if (!index) throw indexGone();
    return index;
  }

  async exists(id: number): Promise<boolean> {
    return (await this.database.index.count({ where: { id } })) > 0;
  }

  list(collectionId: number): Promise<Index[]> {
    return this.database.index.findMany({ where: { collectionId }, orderBy: { id: 'asc' } });
  }

  readonly inUse = (): Promise<IndexInUse[]> => this.database.$queryRaw`
    SELECT id, ARRAY(
      SELECT fingerprint FROM "VectorSpace" WHERE "collectionId" = i."collectionId" AND fields = i.fields
      UNION SELECT spec -> 'encoder' ->> 'fingerprint' FROM "Release"
      WHERE "collectionId" = i."collectionId" AND spec -> 'encoder' ? 'fingerprint'
        AND jsonb_path_query_array(spec, '$.lexical.fields[*].name') = to_jsonb(i.fields)) AS encoders
    FROM "Index" i`;

  /** Gives stored documents an index's keys. One that has been written since it was read has them already. */
  async addTextKeys({ id: indexId, collectionId, fields, firstKey }: Index, changes: readonly Change[]): Promise<void> {
    const documents = changes.filter(({ body }) => body);
    if (firstKey === null || documents.length === 0) return;
    const keys = await mapYielding(documents, ({ body }) => textKeysOf(documentIn(body!), fields));
    await this.database.$transaction(async (tx) => {
      // A write locks its rows in another order, and pruning may give the keys' place to another index.
      await lockCollection(tx, collectionId);
      if (!(await tx.index.count({ where: { id: indexId } }))) throw indexGone();
      const [start, end] = [firstKey, firstKey + fields.length + 1];
      await tx.$executeRaw`
        UPDATE "Document" d SET "textKeys" =
          ("textKeys" || array_fill(''::text, ARRAY[${start}::int]))[1:${start}::int] || keys::text[] || "textKeys"[${end + 1}::int:]
        FROM ROWS FROM (
          unnest(${documents.map(({ id }) => id)}::text[]), unnest(${documents.map(({ seq }) => seq)}::int[]),
          string_to_table(${keyLines(keys)}, chr(10))) AS given (id, seq, keys)
        WHERE "collectionId" = ${collectionId} AND d.id = given.id AND d.seq = given.seq
          AND "textKeys"[${start + 1}::int:${end}::int] <> keys::text[]`;
    }, LONG_TRANSACTION);
  }

  async saved(id: number): Promise<{ artifact: string; seq: number } | undefined> {
    const row = await this.database.index.findUnique({ where: { id } });
    return row?.artifact ? { artifact: row.artifact, seq: row.savedSeq } : undefined;
  }

  async save(id: number, { artifact, seq }: { artifact: string; seq: number }): Promise<void> {
    await this.database.index.updateMany({ where: { id, savedSeq: { lte: seq } }, data: { artifact, savedSeq: seq } });
  }
}
