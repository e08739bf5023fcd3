import type { CollectionSource } from '@tandem/contracts';
import { purgedAmong } from '../purged-documents';
import { keyOf, type RemoteIndex } from './cluster';

/** Documents and their tombstones. */
const WITH_ID = { exists: { field: 'id' } };

/**
 * Deletes from an index the documents that the database has purged: their tombstones, or the documents themselves if the
 * index never got those. Every process checks for itself after each purge, and when it starts, because the tombstone that
 * is gone no longer stops a slow process from putting the document back.
 */
export class PurgeFollower {
  private checkedSeq = 0;

  /** `versionAt` gives the highest version that a put of a write can have. */
  constructor(
    private readonly source: CollectionSource,
    private readonly index: RemoteIndex<object>,
    private readonly versionAt: (seq: number) => number,
  ) {}

  /** Call it after this process's own puts. The index must have reached `seq`. Returns whether there was a purge. */
  async catchUp(seq: number): Promise<boolean> {
    const purgedSeq = await this.source.purgedSeq();
    if (purgedSeq <= this.checkedSeq) return false;
    await this.index.refresh();
    // The index has every row up to `seq`, so if it has no more than that, it has nothing else.
    if ((await this.index.count(WITH_ID)) > (await this.source.countUpTo(seq))) {
      for await (const gone of purgedAmong(this.source, await this.index.allIds(WITH_ID)))
        await this.index.delete(gone.map((change) => ({ key: keyOf(change.id), version: this.versionAt(change.seq) })));
      await this.index.refresh();
    }
    this.checkedSeq = purgedSeq;
    return true;
  }
}
