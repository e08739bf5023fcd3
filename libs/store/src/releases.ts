import { type ReleaseSpec, releaseSpecSchema, type Report, TandemError } from '@tandem/contracts';
import { type Collection, lockCollection, specOf } from './collections';
import { type Database, LONG_TRANSACTION, type Transaction } from './database';
import { wantVectors } from './vector-spaces';

export interface Release {
  number: number;
  spec: ReleaseSpec;
  report: Report | null;
  createdAt: Date;
}

/** The collection must be locked. */
export async function switchLive(
  tx: Transaction,
  collection: Collection,
  live: number,
  history: number[],
): Promise<void> {
  const spec = await specOf(tx, collection.id, live);
  if (spec.encoder) await wantVectors(tx, collection.id, spec, collection.seq);
  await tx.collection.update({ where: { id: collection.id }, data: { live, history } });
}

/** The release that was live before this one. It must be `expected`, if that is given. */
export function rollbackTarget({ name, live, history }: Collection, expected?: number): number {
  const target = history.at(-1);
  if (expected !== undefined && expected !== target) {
    const now = live === expected ? 'is already live' : `is no longer the one before the live release, ${live}`;
    throw new TandemError('CONFLICT', `Release ${expected} of "${name}" ${now}. Nothing was changed.`);
  }
  if (target !== undefined) return target;
  throw new TandemError('PRECONDITION_FAILED', `"${name}" has no earlier live release to roll back to.`);
}

export class Releases {
  constructor(private readonly database: Database) {}

  async list(collectionId: number): Promise<Release[]> {
    const rows = await this.database.release.findMany({ where: { collectionId }, orderBy: { number: 'asc' } });
    return rows.map(({ number, spec, report, createdAt }) => {
      return { number, spec: releaseSpecSchema.parse(spec), report: report as Report | null, createdAt };
    });
  }

  async numbers(collectionId: number): Promise<number[]> {
    const rows = await this.database.release.findMany({ where: { collectionId }, select: { number: true } });
    return rows.map(({ number }) => number);
  }

  spec(collectionId: number, number: number): Promise<ReleaseSpec> {
    return specOf(this.database, collectionId, number);
  }

  /** Changes nothing if `signal` aborts while the collection's lock is awaited, as it is behind an import. */
  async promote(collectionId: number, number: number, signal?: AbortSignal): Promise<void> {
    await this.database.$transaction(async (tx) => {
      const collection = await lockCollection(tx, collectionId);
      if (collection.live !== number)
        await switchLive(tx, collection, number, [...collection.history, collection.live]);
      signal?.throwIfAborted();
    }, LONG_TRANSACTION);
  }

  /** Goes back to `number`, which must still be the release that was live before this one. `signal` is as for `promote`. */
  async rollBack(collectionId: number, number: number, signal?: AbortSignal): Promise<void> {
    await this.database.$transaction(async (tx) => {
      const collection = await lockCollection(tx, collectionId);
      await switchLive(tx, collection, rollbackTarget(collection, number), collection.history.slice(0, -1));
      signal?.throwIfAborted();
    }, LONG_TRANSACTION);
  }
}
