import { embeddedText, fieldNames, type ReleaseSpec } from '@tandem/contracts';
import { type Engine, openEngine } from '@tandem/engines';
import { type OpenRelease, openRelease, type Parts, type Replica, Searcher } from '@tandem/search';
import { indexFingerprint, type Run, sourceOf, type Store } from '@tandem/store';
import { LRUCache } from 'lru-cache';
import type { JobContext } from './job-context';

/** Of a run's queries, the vectors of this many are kept: 150 MB at MiniLM's width. */
const KEPT_QUERY_VECTORS = 100_000;

let current: { key: string; collection: LoadedCollection } | undefined;

/**
 * A collection as a tuning run reads it. The steps that run in one process share it, so that its documents and vectors
 * are loaded once, and each query is encoded once by each encoder.
 */
export class LoadedCollection {
  private readonly releases: OpenRelease[] = [];
  private readonly vectors = new Map<string, Awaited<ReturnType<Replica['followVectors']>>>();
  private readonly queryVectors = new LRUCache<string, Float32Array>({ max: KEPT_QUERY_VECTORS });

  private constructor(
    private readonly store: Store,
    private readonly engine: Engine,
    readonly replica: Replica,
    readonly fields: string[],
  ) {}

  /** The one that the run's last step here used, caught up with the database, or else a new one. */
  static async shared({ store, services }: JobContext, run: Run, spec: ReleaseSpec): Promise<LoadedCollection> {
    const { id, seq } = await store.collections.get(run.collectionId);
    const key = `${run.id} ${indexFingerprint(spec)}`;
    if (current?.key === key) {
      await current.collection.replica.catchUp(seq);
      return current.collection;
    }
    await LoadedCollection.unload();
    const engine = await openEngine(services, store.installation);
    try {
      const replica = await engine.open(await sourceOf(store, id, spec), spec.lexical, seq);
      current = { key, collection: new LoadedCollection(store, engine, replica, fieldNames(spec)) };
      return current.collection;
    } catch (error) {
      await engine.close();
      throw error;
    }
  }

  static async unload(): Promise<void> {
    const { collection } = current ?? {};
    current = undefined;
    if (!collection) return;
    for (const release of collection.releases) await release.close();
    for (const vectors of collection.vectors.values()) vectors.close();
    await collection.engine.close();
  }

  /** The text that the encoder reads for each document that still exists. */
  async texts(ids: Iterable<string>): Promise<{ id: string; text: string }[]> {
    const entries = await this.replica.entries([...new Set(ids)]);
    return [...entries].map(([id, { document }]) => ({ id, text: embeddedText(document, this.fields) }));
  }

  async searcher(spec: ReleaseSpec): Promise<Searcher> {
    const { documents, lexical } = this.replica;
    const release = await openRelease(
      { documents, lexical, followVectors: this.followVectors },
      this.store.artifacts,
      spec,
    );
    this.releases.push(release);
    const { parts } = release.searcher;
    const dense = parts.dense && { ...parts.dense, encoder: this.caching(parts.dense, spec.encoder!.fingerprint) };
    return new Searcher(spec, { ...parts, dense });
  }

  private readonly followVectors: Replica['followVectors'] = async (encoder, width) => {
    const key = `${encoder.fingerprint} ${encoder.fieldVectors}`;
    if (!this.vectors.has(key)) this.vectors.set(key, await this.replica.followVectors(encoder, width));
    return { index: this.vectors.get(key)!.index, close: () => {} };
  };

  private caching({ encoder }: NonNullable<Parts['dense']>, fingerprint: string): typeof encoder {
    return {
      embedQueries: async (texts) => {
        const known = texts.map((text) => this.queryVectors.get(fingerprint + text));
        const missing = texts.filter((_, i) => !known[i]);
        const made = missing.length ? await encoder.embedQueries(missing) : [];
        missing.forEach((text, i) => this.queryVectors.set(fingerprint + text, made[i]));
        return known.map((vector) => vector ?? made.shift()!);
      },
    };
  }
}
