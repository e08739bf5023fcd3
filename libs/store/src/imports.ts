import { type Batch, type Document, type ReleaseSpec, sampleOf, started, TandemError } from '@tandem/contracts';
import { createCollection } from './collections';
import { type Database, LONG_TRANSACTION, type Transaction } from './database';
import { applyWrites, jsonLines, type Write, type WriteOptions } from './writes';

export const ABANDONED_AFTER_MS = 24 * 3_600_000;
const SAMPLED_BATCHES = 20;

async function batchIds(tx: Transaction, id: string): Promise<number[]> {
  const found = await tx.import.findUnique({
    where: { id },
    select: { batches: { select: { id: true }, orderBy: { id: 'asc' } } },
  });
  if (!found) throw new TandemError('NOT_FOUND', `There is no open import ${id}.`);
  return found.batches.map((batch) => batch.id);
}

/** Each batch is asked for a turn early, so that it does not wait behind the storing of the one before. */
async function* read(tx: Transaction, ids: number[]): AsyncGenerator<Write> {
  const fetch = (at: number): Promise<{ body: string; documents: string }[]> =>
    started(tx.$queryRaw`SELECT body, documents FROM "ImportBatch" WHERE id = ${ids[at] ?? 0}`);
  let next = fetch(0);
  for (const [at, stagedAs] of ids.entries()) {
    const [{ body, documents }] = await next;
    next = fetch(at + 1);
    yield {
      ...(JSON.parse(body) as Write),
      documents: JSON.parse(`[${documents.replaceAll('\n', ',')}]`) as Document[],
      stagedAs,
    };
  }
  await next;
}

/** Writes that are too large for one request. Nothing of them is seen until the commit. */
export class Imports {
  constructor(private readonly database: Database) {}

  async begin(): Promise<string> {
    await this.database.import.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - ABANDONED_AFTER_MS) } } });
    return (await this.database.import.create({ data: {} })).id;
  }

  async append(importId: string, { documents = [], ...others }: Partial<Batch>): Promise<void> {
    const added = await this.database.$executeRaw`
      INSERT INTO "ImportBatch" ("importId", body, documents)
      SELECT id, ${JSON.stringify(others)}, ${jsonLines(documents)} FROM "Import" WHERE id = ${importId}`;
    if (!added) throw new TandemError('NOT_FOUND', `There is no open import ${importId}.`);
  }

  /** About `count` documents from all through the import. */
  async sample(importId: string, count: number): Promise<Document[]> {
    const documents: Document[] = [];
    for await (const batch of read(this.database, sampleOf(await batchIds(this.database, importId), SAMPLED_BATCHES))) {
      documents.push(...sampleOf(batch.documents!, count));
    }
    return sampleOf(documents, count);
  }

  /** Applies the batches in order, to a collection's id or to a new collection. Returns the sequence number. */
  commit(
    importId: string,
    target: number | { name: string; spec: ReleaseSpec },
    options: WriteOptions,
  ): Promise<number> {
    return this.database.$transaction(async (tx) => {
      const id = typeof target === 'number' ? target : await createCollection(tx, target.name, target.spec);
      const seq = await applyWrites(tx, id, read(tx, await batchIds(tx, importId)), options);
      await tx.import.delete({ where: { id: importId } });
      // Without fresh statistics the planner takes a bulk-loaded table for an empty one.
      await tx.$executeRaw`ANALYZE (SKIP_LOCKED) "Document", "Query", "Judgment"`;
      return seq;
    }, LONG_TRANSACTION);
  }

  async abort(importId: string): Promise<void> {
    await this.database.import.deleteMany({ where: { id: importId } });
  }
}
