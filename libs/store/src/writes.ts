import { setImmediate as letStatementGo } from 'node:timers/promises';
import type { Batch, Document, Judgment, Query, ReleaseSpec } from '@tandem/contracts';
import { embeddedTexts, fieldNames, idsOf, started, TandemError } from '@tandem/contracts';
import { lockCollection, specOf } from './collections';
import type { Transaction } from './database';
import { Prisma } from './generated/client';
import { textKey, wantVectors } from './vector-spaces';

export interface Write extends Partial<Batch> {
  deletedIds?: string[];
  /** The import batch that already holds the documents, so that they need not be sent again. */
  stagedAs?: number;
}

export interface WriteOptions {
  /** Keeps judgments whose document is not in the collection. They count as misses. */
  allowAbsent?: boolean;
  /** Who made the judgments that name nobody. */
  author?: string;
}

function refuseRepeats(kind: string, ids: readonly string[]): void {
  const seen = new Set<string>();
  const repeated = ids.find((id) => seen.size === seen.add(id).size);
  if (repeated !== undefined) throw new TandemError('BAD_REQUEST', `The ${kind} "${repeated}" is given twice.`);
}

/** One text costs far less to send than an array, and JSON has no line breaks. */
export function jsonLines(values: readonly unknown[]): string {
  return values.map((value) => JSON.stringify(value)).join('\n');
}

/** Checks the documents, and makes the statement that stores them. */
function documentsStatement(
  collectionId: number,
  seq: number,
  spec: ReleaseSpec,
  { documents = [], stagedAs }: Write,
): Prisma.Sql {
  const fields = fieldNames(spec);
  refuseRepeats('document', idsOf(documents));
  for (const document of documents) {
    const stray = Object.keys(document.fields).find((field) => !fields.includes(field));
    if (stray === undefined) continue;
    const message = `Document "${document.id}" has the field "${stray}", but the collection searches ${fields.join(', ')}. Other values belong in attributes.`;
    throw new TandemError('BAD_REQUEST', message);
  }
  const keysOf = (document: Document): string[] => (spec.encoder ? embeddedTexts(document, fields).map(textKey) : []);
  const keys = documents.map((document) => `{"${keysOf(document).join('","')}"}`).join('\n');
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

/** A query that is sent again without a split, language or tags keeps those it has. */
async function putQueries(tx: Transaction, collectionId: number, queries: Query[]): Promise<void> {
  refuseRepeats('query', idsOf(queries));
  await tx.$executeRaw`
    INSERT INTO "Query" AS q ("collectionId", id, text, split, language, tags)
    SELECT ${collectionId}, * FROM json_to_recordset(${JSON.stringify(queries)}::json)
      AS given (id text, text text, split text, language text, tags text[])
    ON CONFLICT ("collectionId", id) DO UPDATE SET text = excluded.text, split = coalesce(excluded.split, q.split),
      language = coalesce(excluded.language, q.language), tags = coalesce(excluded.tags, q.tags)`;
}

/** A judgment that is sent again as it is, with no author or reason, keeps those it has. */
async function putJudgments(
  tx: Transaction,
  collectionId: number,
  judgments: Judgment[],
  { allowAbsent, author }: WriteOptions,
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
    WITH given AS (
      SELECT * FROM json_to_recordset(${JSON.stringify(judgments, ['queryId', 'documentId', 'grade', 'author', 'reason'])}::json)
        AS given ("queryId" text, "documentId" text, grade int, author text, reason text))
    INSERT INTO "Judgment" AS j ("collectionId", "queryId", "documentId", grade, author, reason)
    SELECT ${collectionId}, "queryId", "documentId", grade, coalesce(author, ${author ?? null}), reason FROM given
    ON CONFLICT ("collectionId", "queryId", "documentId") DO UPDATE
      SET grade = excluded.grade, author = excluded.author, reason = excluded.reason
      WHERE j.grade <> excluded.grade OR excluded.reason IS NOT NULL OR excluded.author IS DISTINCT FROM ${author ?? null}`;
}

/** Applies writes under one sequence number, asks trainers for the new vectors, and returns that number. */
export async function applyWrites(
  tx: Transaction,
  collectionId: number,
  writes: AsyncIterable<Write> | Write[],
  options: WriteOptions = {},
): Promise<number> {
  const collection = await lockCollection(tx, collectionId);
  const spec = await specOf(tx, collectionId, collection.live);
  const seq = collection.seq + 1;
  let changed = 0;
  // PostgreSQL stores one batch of documents while the next is made ready.
  let storing = Promise.resolve(0);
  for await (const write of writes) {
    const { documents, queries, judgments, deletedIds } = write;
    const statement = documents?.length && documentsStatement(collectionId, seq, spec, write);
    changed += await storing;
    storing = statement ? started(tx.$executeRaw(statement)) : Promise.resolve(0);
    await (queries?.length || judgments?.length || deletedIds?.length ? storing : letStatementGo());
    if (queries?.length) await putQueries(tx, collectionId, queries);
    if (judgments?.length) await putJudgments(tx, collectionId, judgments, options);
    if (deletedIds?.length) {
      const where = { collectionId, id: { in: deletedIds }, body: { not: null } };
      changed += (await tx.document.updateMany({ where, data: { body: null, seq } })).count;
    }
  }
  changed += await storing;
  if (changed) await tx.collection.update({ where: { id: collectionId }, data: { seq } });
  const reached = changed ? seq : collection.seq;
  if (spec.encoder) await wantVectors(tx, collectionId, spec.encoder, reached);
  return reached;
}
