import type { CollectionSource, LexicalSpec, Services } from '@tandem/contracts';
import type { Replica } from '@tandem/search';
import { MemoryReplica } from './memory/replica';

/** The indexes that exist, each with the fingerprints of its encoders. */
export type InUse = () => Promise<{ id: number; encoders: string[] }[]>;

/** Where the indexes live. */
export interface Engine {
  /** A replica of the source's index, which has caught up with `seq`. */
  open(source: CollectionSource, lexical: LexicalSpec, seq: number): Promise<Replica>;
  /** Deletes whatever the engine still has of other indexes and encoders. */
  collect(inUse: InUse): Promise<void>;
  /** Throws if the engine cannot be used. */
  check(): Promise<void>;
  close(): Promise<void>;
}

const nothing = async (): Promise<void> => {};

export async function openEngine(
  { openSearchUrl }: Pick<Services, 'openSearchUrl'>,
  installation: string,
): Promise<Engine> {
  if (openSearchUrl) return (await import('./opensearch/engine')).openSearchEngine(openSearchUrl, installation);
  return { open: (...from) => MemoryReplica.open(...from), collect: nothing, check: nothing, close: nothing };
}
