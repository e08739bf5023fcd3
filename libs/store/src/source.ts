import type { CollectionSource } from '@tandem/contracts';
import type { Store } from './store';

export function sourceOf({ artifacts, collections, documents, spaces }: Store, collectionId: number): CollectionSource {
  return {
    id: collectionId,
    artifacts,
    changesAfter: (seq) => documents.changesAfter(collectionId, seq),
    savedIndex: () => collections.savedIndex(collectionId),
    saveIndex: (saved) => collections.saveIndex(collectionId, saved),
    vectorsAfter: (fingerprint, count) => spaces.vectorsAfter(collectionId, fingerprint, count),
    reportDamage: (fingerprint, generation) => spaces.markDamaged(collectionId, fingerprint, generation),
  };
}
