import { type ReleaseSpec, releaseSpecSchema, TandemError } from '@tandem/contracts';
import type { Database, Transaction } from './database';
import { addIndex } from './indexes';

export interface Collection {
  id: number;
  name: string;
  seq: number;
  /** The live release's number. */
  live: number;
  history: number[];
  /** How long searches are logged for. Null where they are not. */
  logDays: number | null;
}

const COLUMNS = { id: true, name: true, seq: true, live: true, history: true, logDays: true };

export async function specOf(tx: Transaction, collectionId: number, number: number): Promise<ReleaseSpec> {
  const release = await tx.release.findUnique({
    where: { collectionId_number: { collectionId, number } },
    select: { spec: true },
  });
  if (!release) throw new TandemError('NOT_FOUND', `The collection has no release ${number}.`);
  return releaseSpecSchema.parse(release.spec);
}

/** Takes the collection's write lock until the transaction ends, and returns the collection as it then stands. */
export async function lockCollection(tx: Transaction, id: number): Promise<Collection> {
  const [collection] = await tx.$queryRaw<Collection[]>`
    SELECT id, name, seq, live, history, "logDays" FROM "Collection" WHERE id = ${id} FOR NO KEY UPDATE`;
  if (!collection) throw new TandemError('NOT_FOUND', 'The collection has been deleted.');
  return collection;
}

export async function createCollection(tx: Transaction, name: string, spec: ReleaseSpec): Promise<number> {
  const [created] = await tx.collection.createManyAndReturn({ data: { name, history: [] }, skipDuplicates: true });
  if (!created) throw new TandemError('CONFLICT', `A collection named "${name}" already exists.`);
  await tx.release.create({ data: { collectionId: created.id, number: 1, spec } });
  await addIndex(tx, created.id, spec);
  return created.id;
}

export class Collections {
  constructor(private readonly database: Database) {}

  list(): Promise<Collection[]> {
    return this.database.collection.findMany({ select: COLUMNS, orderBy: { name: 'asc' } });
  }

  find(name: string): Promise<Collection | null> {
    return this.database.collection.findUnique({ where: { name }, select: COLUMNS });
  }

  async get(id: number): Promise<Collection> {
    const collection = await this.database.collection.findUnique({ where: { id }, select: COLUMNS });
    if (!collection) throw new TandemError('NOT_FOUND', 'The collection has been deleted.');
    return collection;
  }

  async named(name: string): Promise<Collection> {
    const collection = await this.find(name);
    if (!collection) throw new TandemError('NOT_FOUND', `There is no collection named "${name}".`);
    return collection;
  }

  async create(name: string, spec: ReleaseSpec): Promise<void> {
    await this.database.$transaction((tx) => createCollection(tx, name, spec));
  }

  /**
   * Also takes the name from the keys that are limited to it, which must not reach another collection of that name. A key
   * that has no other is revoked and keeps it, since an empty list would reach every collection.
   */
  async delete(id: number): Promise<void> {
    await this.database.$executeRaw`
      WITH deleted AS (DELETE FROM "Collection" WHERE id = ${id} RETURNING name)
      UPDATE "ApiKey" SET
        collections = coalesce(nullif(array_remove(collections, deleted.name), '{}'), collections),
        "revokedAt" = CASE WHEN array_remove(collections, deleted.name) = '{}' THEN ${new Date()}::timestamp END
      FROM deleted WHERE kind = 'key' AND "revokedAt" IS NULL AND deleted.name = ANY(collections)`;
  }

  async counts(collectionId: number): Promise<{ documents: number; queries: number; judgments: number }> {
    return {
      documents: await this.database.document.count({ where: { collectionId, body: { not: null } } }),
      queries: await this.database.query.count({ where: { collectionId } }),
      judgments: await this.database.judgment.count({ where: { collectionId } }),
    };
  }
}
