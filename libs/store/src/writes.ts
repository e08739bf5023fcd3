import type { Batch, Document, Judgment, Query } from '@tandem/contracts';
import { embeddedTexts, idsOf, TandemError } from '@tandem/contracts';
import { lockCollection, specOf } from './collections';
import type { Transaction } from './database';
import { textKey, wantVectors } from './vector-spaces';

export interface Write extends Partial<Batch> {
  deletedIds?: string[];
}

export interface WriteOptions {
  /** Keeps judgments whose document is not in the collection. They count as misses. */
  allowAbsent?: boolean;
}

function refuseRepeats(kind: string, ids: readonly string[]): void {
  const seen = new Set<string>();
  const repeated = ids.find((id) => seen.size === seen.add(id).size);
  if (repeated !== undefined) throw new TandemError('BAD_REQUEST', `The ${kind} "${repeated}" is given twice.`);
}

async function putDocuments(
  tx: Transaction,
  collectionId: number,
  seq: number,
  fields: string[],
  documents: Document[],
): Promise<number> {
  refuseRepeats('document', idsOf(documents));
  for (const document of documents) {
    const stray = Object.keys(document.fields).find((field) => !fields.includes(field));
    if (stray === undefined) continue;
    const message = `Document "${document.id}" has the field "${stray}", but the collection searches ${fields.join(', ')}. Other values belong in attributes.`;
    throw new TandemError('BAD_REQUEST', message);
  }
  const bodies = documents.map((document) => JSON.stringify(document));
  const keys = documents.map(
    (document) =>
      `{${embeddedTexts(document, fields)
        .map((text) => `"${textKey(text)}"`)
        .join()}}`,
  );
  return tx.$executeRaw`
    INSERT INTO "Document" ("collectionId", seq, id, body, "textKeys")
    SELECT ${collectionId}, ${seq}, id, body, keys::text[]
    FROM unnest(${idsOf(documents)}::text[], ${bodies}::text[], ${keys}::text[]) AS given (id, body, keys)
    ON CONFLICT ("collectionId", id) DO UPDATE SET seq = excluded.seq, body = excluded.body, "textKeys" = excluded."textKeys"
    WHERE "Document".body IS DISTINCT FROM excluded.body`;
}

/** A query that is sent again without a split keeps the one it has. */
async function putQueries(tx: Transaction, collectionId: number, queries: Query[]): Promise<void> {
  refuseRepeats('query', idsOf(queries));
  await tx.$executeRaw`
    INSERT INTO "Query" ("collectionId", id, text, split)
    SELECT ${collectionId}, * FROM unnest(
      ${idsOf(queries)}::text[], ${queries.map(({ text }) => text)}::text[], ${queries.map(({ split }) => split ?? null)}::text[])
    ON CONFLICT ("collectionId", id) DO UPDATE SET text = excluded.text, split = coalesce(excluded.split, "Query".split)`;
}

async function putJudgments(
  tx: Transaction,
  collectionId: number,
  judgments: Judgment[],
  { allowAbsent }: WriteOptions,
): Promise<void> {
  refuseRepeats(
    'judgment',
    judgments.map(({ queryId, documentId }) => `${queryId}" for "${documentId}`),
  );
  const queryIds = judgments.map(({ queryId }) => queryId);
  const documentIds = judgments.map(({ documentId }) => documentId);
  const queries = await tx.query.findMany({ where: { collectionId, id: { in: queryIds } }, select: { id: true } });
  const where = { collectionId, id: { in: documentIds }, body: { not: null } };
  const documents = await tx.document.findMany({ where, select: { id: true } });
  const [knownQueries, knownDocuments] = [queries, documents].map((rows) => new Set(idsOf(rows)));
  for (const { queryId, documentId, source } of judgments) {
    const refuse = (problem: string): TandemError =>
      new TandemError('BAD_REQUEST', `${source ? `${source}: ` : ''}${problem}`);
    if (!knownQueries.has(queryId))
      throw refuse(`a judgment names the query "${queryId}", which is not in the collection.`);
    if (!allowAbsent && !knownDocuments.has(documentId)) {
      throw refuse(
        `query "${queryId}" is judged on the document "${documentId}", which is not in the collection. ` +
          'Add the document, or keep such judgments with --allow-absent (allowAbsent in the API).',
      );
    }
  }
  await tx.$executeRaw`
    INSERT INTO "Judgment" ("collectionId", "queryId", "documentId", grade)
    SELECT ${collectionId}, * FROM unnest(${queryIds}::text[], ${documentIds}::text[], ${judgments.map(({ grade }) => grade)}::int[])
    ON CONFLICT ("collectionId", "queryId", "documentId") DO UPDATE SET grade = excluded.grade`;
}

/** Applies writes under one sequence number, asks trainers for the new vectors, and returns that number. */
export async function applyWrites(
  tx: Transaction,
  collectionId: number,
  writes: AsyncIterable<Write> | Write[],
  options: WriteOptions = {},
): Promise<number> {
  const collection = await lockCollection(tx, collectionId);
  const { lexical, encoder } = await specOf(tx, collectionId, collection.live);
  const fields = lexical.fields.map(({ name }) => name);
  const seq = collection.seq + 1;
  let changed = 0;
  for await (const { documents, queries, judgments, deletedIds } of writes) {
    if (documents?.length) changed += await putDocuments(tx, collectionId, seq, fields, documents);
    if (queries?.length) await putQueries(tx, collectionId, queries);
    if (judgments?.length) await putJudgments(tx, collectionId, judgments, options);
    if (deletedIds?.length) {
      const where = { collectionId, id: { in: deletedIds }, body: { not: null } };
      changed += (await tx.document.updateMany({ where, data: { body: null, seq } })).count;
    }
  }
  if (changed) await tx.collection.update({ where: { id: collectionId }, data: { seq } });
  const reached = changed ? seq : collection.seq;
  if (encoder) await wantVectors(tx, collectionId, encoder, reached);
  return reached;
}
