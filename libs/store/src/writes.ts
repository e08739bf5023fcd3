import { setImmediate as letStatementGo } from 'node:timers/promises';
import { type Batch, fieldNames, idsOf, type ReleaseSpec, TandemError } from '@tandem/contracts';
import { started } from '@tandem/runtime';
import { lockCollection, specOf } from './collections';
import type { Transaction } from './database';
import { type Index, Prisma } from './generated/client';
import { type LabelOptions, LabelWriter } from './label-writer';
import { refuseRepeats } from './repeats';
import { keyLines, storedKeys } from './text-keys';
import { wantVectors } from './vector-spaces';

export interface Write extends Partial<Batch> {
  deletedIds?: string[];
  /** The import batch that already holds the documents, so that they need not be sent again. */
  stagedAs?: number;
}

export type WriteOptions = LabelOptions;

/** One text costs far less to send than an array, and JSON has no line breaks. */
export function jsonLines(values: readonly unknown[]): string {
  return values.map((value) => JSON.stringify(value)).join('\n');
}

/** Checks the documents, and makes the statement that stores them. */
function documentsStatement(
  collectionId: number,
  seq: number,
  { spec, indexes }: { spec: ReleaseSpec; indexes: Index[] },
  { documents = [], stagedAs }: Write,
): Prisma.Sql {
  const fields = fieldNames(spec);
  // A program that writes the fields of another release goes on working through a promotion or a rollback.
  const known = new Set(indexes.flatMap((index) => index.fields));
  refuseRepeats('document', idsOf(documents));
  for (const document of documents) {
    const stray = Object.keys(document.fields).find((field) => !known.has(field));
    if (stray === undefined) continue;
    const message = `Document "${document.id}" has the field "${stray}", but the collection searches ${fields.join(', ')}. Other values belong in attributes, and tandem configure makes one a field.`;
    throw new TandemError('BAD_REQUEST', message);
  }
  const keys = keyLines(storedKeys(documents, indexes));
  const bodies = stagedAs
    ? Prisma.sql`(SELECT documents FROM "ImportBatch" WHERE id = ${stagedAs})`
    : jsonLines(documents);
  return Prisma.sql`
    INSERT INTO "Document" ("collectionId", seq, id, "textKeys", body)
    SELECT ${collectionId}, ${seq}, id::json #>> '{}', keys::text[], body FROM ROWS FROM (
      string_to_table(${jsonLines(idsOf(documents))}, chr(10)), string_to_table(${keys}, chr(10)), string_to_table(${bodies}, chr(10))
    ) AS given (id, keys, body)
    ON CONFLICT ("collectionId", id) DO UPDATE SET seq = excluded.seq, body = excluded.body, "textKeys" = excluded."textKeys"
    WHERE "Document".body IS DISTINCT FROM excluded.body`;
}

/** Applies writes under one sequence number, asks trainers for the new vectors, and returns that number. */
export async function applyWrites(
  tx: Transaction,
  collectionId: number,
  writes: AsyncIterable<Write> | Write[],
  options: WriteOptions = {},
  labels = new LabelWriter(tx, collectionId, options),
): Promise<number> {
  const collection = await lockCollection(tx, collectionId);
  const spec = await specOf(tx, collectionId, collection.live);
  const indexes = await tx.index.findMany({ where: { collectionId } });
  const seq = collection.seq + 1;
  let changed = 0;
  // PostgreSQL stores one batch of documents while the next is made ready.
  let storing = Promise.resolve(0);
  for await (const write of writes) {
    const { documents, queries, judgments, deletedIds } = write;
    const statement = documents?.length && documentsStatement(collectionId, seq, { spec, indexes }, write);
    changed += await storing;
    storing = statement ? started(tx.$executeRaw(statement)) : Promise.resolve(0);
    await (queries?.length || judgments?.length || deletedIds?.length ? storing : letStatementGo());
    if (queries?.length) await labels.putQueries(queries);
    if (judgments?.length) await labels.putJudgments(judgments);
    if (deletedIds?.length) {
      const where = { collectionId, id: { in: deletedIds }, body: { not: null } };
      changed += (await tx.document.updateMany({ where, data: { body: null, seq } })).count;
    }
  }
  changed += await storing;
  if (changed) await tx.collection.update({ where: { id: collectionId }, data: { seq } });
  const reached = changed ? seq : collection.seq;
  if (spec.encoder) await wantVectors(tx, collectionId, spec, reached);
  return reached;
}
