import type { CollectionSource } from '@tandem/contracts';
import type { Store } from './store';

export function sourceOf({ artifacts, collections, documents, spaces }: Store, collectionId: number): CollectionSource {
  return {
    id: collectionId,
    artifacts,
    changesAfter: (seq) => documents.changesAfter(collectionId, seq),
    countUpTo: (seq) => documents.countUpTo(collectionId, seq),
    purgedSeq: () => documents.tombstones.purgedSeq(collectionId),
    purgedAmong: (ids) => documents.tombstones.purgedAmong(collectionId, ids),
    savedIndex: () => collections.savedIndex(collectionId),
    saveIndex: (saved) => collections.saveIndex(collectionId, saved),
    vectorsAfter: (fingerprint, number) => spaces.vectorsAfter(collectionId, fingerprint, number),
    reportDamage: (fingerprint, generation) => spaces.markDamaged(collectionId, fingerprint, generation),
  };
}
