import type { Change } from './collection';
import type { Artifacts } from './release';

export interface StoredVectors {
  /** Changes when the rows are written anew. Within one generation they are only added to, though segments may merge. */
  generation: number;
  /** Each segment's artifact, and its number. A merged segment has the number of the last of its parts. */
  segments: string[];
  numbers: number[];
  graph: string | null;
}

/** Where one index of a collection comes from. It lets the model libs follow the database without knowing of it. */
export interface CollectionSource {
  /** The index's id, which no other index of any collection has. */
  id: number;
  artifacts: Artifacts;
  changesAfter(seq: number): AsyncIterable<Change[]>;
  /** How many documents and tombstones were last written by `seq` or before. */
  countUpTo(seq: number): Promise<number>;
  /** `changesAfter` may lack the deletes up to this write, since their tombstones have been purged. */
  purgedSeq(): Promise<number>;
  /** A tombstone, as of `purgedSeq`, for each of the ids that has neither a document nor a tombstone. */
  purgedAmong(ids: readonly string[]): Promise<Change[]>;
  savedIndex(): Promise<{ artifact: string; seq: number } | undefined>;
  saveIndex(saved: { artifact: string; seq: number }): Promise<void>;
  /** An encoder's vector segments after the one with that `number`, and its approximate index. */
  vectorsAfter(fingerprint: string, number: number): Promise<StoredVectors>;
  /** Asks trainers to embed again whatever cannot be read. */
  reportDamage(fingerprint: string, generation: number): Promise<void>;
}
