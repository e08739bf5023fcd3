import {
  type Batch,
  type Document,
  fieldNames,
  type ImportChanges,
  type ReleaseSpec,
  TandemError,
} from '@tandem/contracts';
import { sampleOf } from '@tandem/lists';
import { started } from '@tandem/runtime';
import { createCollection, lockCollection, specOf } from './collections';
import { type Database, LONG_TRANSACTION, type Transaction } from './database';
import { DocumentChanges } from './document-changes';
import { LabelWriter } from './label-writer';
import { applyWrites, jsonLines, type Write, type WriteOptions } from './writes';

/** An import that nobody has used for this long no longer holds up the collection of artifacts, or is deleted. */
const UNUSED_MS = { idle: 3_600_000, abandoned: 24 * 3_600_000 };
const SAMPLED_BATCHES = 20;

export interface StagedBatch extends Partial<Batch> {
  /** The file that the documents come from. Each file is checked on its own for columns that it would erase. */
  source?: string;
}

export interface CommitOptions extends WriteOptions {
  /** Goes ahead although stored documents lose a column in which the import has no value at all. */
  allowErase?: boolean;
  /** The column that the documents' ids came from, to be remembered for the next import. */
  idColumn?: string;
}

function notOpen(importId: string): TandemError {
  return new TandemError('NOT_FOUND', `There is no open import ${importId}.`);
}

export async function forgetAbandonedImports(database: Database): Promise<void> {
  await database.import.deleteMany({ where: { usedAt: { lt: new Date(Date.now() - UNUSED_MS.abandoned) } } });
}

/** When the oldest import began that was used lately or is being committed. Infinity if there is none. */
export async function earliestWorkingImportMs(database: Database): Promise<number> {
  const [{ createdAt }] = await database.$queryRaw<{ createdAt: Date | null }[]>`
    SELECT min("createdAt") AS "createdAt" FROM "Import"
    WHERE "usedAt" > ${new Date(Date.now() - UNUSED_MS.idle)} OR NOT pg_try_advisory_xact_lock_shared(hashtextextended(id, 0))`;
  return createdAt?.getTime() ?? Infinity;
}

async function batchIds(tx: Transaction, id: string): Promise<number[]> {
  const found = await tx.import.findUnique({
    where: { id },
    select: { batches: { select: { id: true }, orderBy: { id: 'asc' } } },
  });
  if (!found) throw notOpen(id);
  return found.batches.map((batch) => batch.id);
}

/** Each batch is asked for a turn early, so that it does not wait behind the storing of the one before. */
async function* read(tx: Transaction, ids: number[]): AsyncGenerator<Write & StagedBatch> {
  const fetch = (at: number): Promise<{ body: string; documents: string }[]> =>
    started(tx.$queryRaw`SELECT body, documents FROM "ImportBatch" WHERE id = ${ids[at] ?? 0}`);
  let next = fetch(0);
  for (const [at, stagedAs] of ids.entries()) {
    const [batch] = await next;
    if (!batch) throw new TandemError('CONFLICT', 'The import was aborted.');
    const { body, documents } = batch;
    next = fetch(at + 1);
    yield {
      ...(JSON.parse(body) as StagedBatch),
      documents: JSON.parse(`[${documents.replaceAll('\n', ',')}]`) as Document[],
      stagedAs,
    };
  }
  await next;
}

/** Applies the batches, and says what they changed. It throws where they do harm that was not allowed. */
async function apply(
  tx: Transaction,
  collectionId: number,
  batches: AsyncIterable<Write & StagedBatch>,
  { allowErase, allowReword = false, ...options }: CommitOptions,
): Promise<ImportChanges & { seq: number }> {
  const collection = await lockCollection(tx, collectionId);
  const isEmpty = collection.seq === 0;
  const changes = new DocumentChanges(tx, collectionId, fieldNames(await specOf(tx, collectionId, collection.live)));
  const labels = new LabelWriter(tx, collectionId, { ...options, allowReword });
  async function* compared(): AsyncGenerator<Write> {
    for await (const batch of batches) {
      if (isEmpty) changes.counts.added += batch.documents!.length;
      else if (batch.documents!.length) await changes.compare(batch.documents!, batch.source);
      yield batch;
    }
  }
  const seq = await applyWrites(tx, collectionId, compared(), options, labels);
  if (!allowErase) changes.refuseErasedColumns();
  return { seq, documents: changes.counts, ...labels.counts, erased: changes.erased };
}

/** Writes that are too large for one request. Nothing of them is seen until the commit. */
export class Imports {
  constructor(private readonly database: Database) {}

  /** `owner` is the hash of the caller's key. */
  async begin(owner: string): Promise<string> {
    await forgetAbandonedImports(this.database);
    return (await this.database.import.create({ data: { owner } })).id;
  }

  /** Throws unless the import is open and is this owner's, and notes that it is still in use. */
  async use(importId: string, owner: string): Promise<void> {
    const { count } = await this.database.import.updateMany({
      where: { id: importId, owner },
      data: { usedAt: new Date() },
    });
    if (count) return;
    await this.refuseOthers(importId, owner);
    throw notOpen(importId);
  }

  /** The column that an earlier import took the collection's document ids from. */
  async idColumn(collectionId: number): Promise<string | undefined> {
    const found = await this.database.collection.findUnique({
      where: { id: collectionId },
      select: { idColumn: true },
    });
    return found?.idColumn ?? undefined;
  }

  async append(importId: string, { documents = [], ...others }: StagedBatch): Promise<void> {
    const added = await this.database.$executeRaw`
      INSERT INTO "ImportBatch" ("importId", body, documents)
      SELECT id, ${JSON.stringify(others)}, ${jsonLines(documents)} FROM "Import" WHERE id = ${importId}`;
    if (!added) throw notOpen(importId);
  }

  /** About `count` documents from all through the import. */
  async sample(importId: string, count: number): Promise<Document[]> {
    const documents: Document[] = [];
    for await (const batch of read(this.database, sampleOf(await batchIds(this.database, importId), SAMPLED_BATCHES))) {
      documents.push(...sampleOf(batch.documents!, count));
    }
    return sampleOf(documents, count);
  }

  /** Applies the batches in order, to a collection's id or to a new collection. If that is refused, the import stays open. */
  commit(
    importId: string,
    target: number | { name: string; spec: ReleaseSpec },
    { idColumn, ...options }: CommitOptions,
  ): Promise<ImportChanges & { seq: number }> {
    return this.database.$transaction(async (tx) => {
      // This marks the import as at work. Locking its row would keep an abort from stopping the commit.
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${importId}, 0))`;
      const id = typeof target === 'number' ? target : await createCollection(tx, target.name, target.spec);
      const changes = await apply(tx, id, read(tx, await batchIds(tx, importId)), options);
      if (idColumn) await tx.collection.update({ where: { id }, data: { idColumn } });
      if (!(await tx.import.deleteMany({ where: { id: importId } })).count) throw notOpen(importId);
      // Without fresh statistics the planner takes a bulk-loaded table for an empty one.
      await tx.$executeRaw`ANALYZE (SKIP_LOCKED) "Document", "Query", "Judgment"`;
      return changes;
    }, LONG_TRANSACTION);
  }

  async abort(importId: string, owner: string): Promise<void> {
    await this.refuseOthers(importId, owner);
    await this.database.import.deleteMany({ where: { id: importId } });
  }

  private async refuseOthers(importId: string, owner: string): Promise<void> {
    if (await this.database.import.count({ where: { id: importId, owner: { not: owner } } }))
      throw new TandemError('FORBIDDEN', `The import ${importId} belongs to another key.`);
  }
}
