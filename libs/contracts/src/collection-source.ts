import type { Change } from './collection';
import type { Artifacts } from './release';

export interface StoredVectors {
  /** Changes when the segments are replaced. Within one generation they are only added to. */
  generation: number;
  segments: string[];
  graph: string | null;
}

/** Where a collection's indexes come from. It lets the model libs follow the database without knowing of it. */
export interface CollectionSource {
  id: number;
  artifacts: Artifacts;
  changesAfter(seq: number): AsyncIterable<Change[]>;
  savedIndex(): Promise<{ artifact: string; seq: number } | undefined>;
  saveIndex(saved: { artifact: string; seq: number }): Promise<void>;
  /** The artifacts of an encoder's vector segments, less the first `count`, and of its approximate index. */
  vectorsAfter(fingerprint: string, count: number): Promise<StoredVectors>;
  /** Asks trainers to embed again whatever cannot be read. */
  reportDamage(fingerprint: string, generation: number): Promise<void>;
}
