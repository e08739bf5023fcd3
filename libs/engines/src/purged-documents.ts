import type { Change, CollectionSource } from '@tandem/contracts';
import { inGroupsOf } from '@tandem/lists';

const IDS_PER_CHECK = 5000;

/** A tombstone for each of `ids` whose own has been purged. Through these, a replica that was behind learns of deletes. */
export async function* purgedAmong(source: CollectionSource, ids: readonly string[]): AsyncGenerator<Change[]> {
  for (const group of inGroupsOf(IDS_PER_CHECK, ids)) yield await source.purgedAmong(group);
}
