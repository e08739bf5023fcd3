import type { Change, CollectionSource, IndexSpec } from '@tandem/contracts';
import { indexGone } from './indexes';
import type { Store } from './store';

/** The collection as the index of a release reads it. */
export async function sourceOf(
  { artifacts, documents, indexes, spaces }: Store,
  collectionId: number,
  spec: IndexSpec,
): Promise<CollectionSource> {
  const index = await indexes.of(collectionId, spec);
  const space = (fingerprint: string): Parameters<typeof spaces.vectorsAfter>[0] => ({
    collectionId,
    fingerprint,
    fields: index.fields,
  });
  return {
    id: index.id,
    artifacts,
    async *changesAfter(seq): AsyncGenerator<Change[]> {
      yield* documents.changesAfter(collectionId, seq, index);
      // The place of a pruned index's keys may have gone to another, so its replica must not count as up to date.
      if (!(await indexes.exists(index.id))) throw indexGone();
    },
    countUpTo: (seq) => documents.countUpTo(collectionId, seq),
    purgedSeq: () => documents.tombstones.purgedSeq(collectionId),
    purgedAmong: (ids) => documents.tombstones.purgedAmong(collectionId, ids),
    savedIndex: () => indexes.saved(index.id),
    saveIndex: (saved) => indexes.save(index.id, saved),
    vectorsAfter: (fingerprint, number) => spaces.vectorsAfter(space(fingerprint), number),
    reportDamage: (fingerprint, generation) => spaces.markDamaged(space(fingerprint), generation),
  };
}
