import type { Engine } from '@tandem/engines';
import { logFailure, repeat } from '@tandem/runtime';
import type { Store } from '@tandem/store';
import { LiveCollection } from './live-collection';
import type { Reranker } from './reranker';

const SYNC_MS = 500;

interface Followed {
  collection: LiveCollection;
  stopFollowing(): Promise<void>;
}

/**
 * The collections that this server has loaded. Each is loaded at its first use, and then follows the database by itself,
 * so that a slow one holds up no other.
 */
export class Catalog {
  private readonly loading = new Map<string, Promise<LiveCollection>>();
  private readonly loaded = new Map<string, Followed>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly store: Store,
    private readonly engine: Engine,
    private readonly reranker: Reranker,
  ) {}

  async get(name: string): Promise<LiveCollection> {
    return this.loaded.get(name)?.collection ?? this.loading.get(name) ?? this.load(name);
  }

  /** Makes everything that has been committed so far searchable by keyword on this server. It is all that a write waits for. */
  async written(name: string): Promise<LiveCollection> {
    const collection = await this.current(name);
    await collection.applyWrites();
    return collection;
  }

  /** As `written`, with the vectors that have been stored and the release that is live. */
  async synced(name: string): Promise<LiveCollection> {
    const collection = await this.current(name);
    await collection.sync();
    return collection;
  }

  /** Lets go of a collection that has been deleted, and of its indexes. */
  async forget(name: string): Promise<void> {
    await this.drop(name, await this.loading.get(name)?.catch(() => undefined));
    await this.engine.collect(this.store.indexes.inUse);
  }

  /** One collection that cannot be loaded must not keep the others from being served. */
  async loadAll(): Promise<void> {
    for (const { name } of await this.store.collections.list()) {
      await this.get(name).catch(logFailure(`load "${name}"`));
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.loading.values());
    await Promise.all([...[...this.loaded.keys()].map((name) => this.drop(name)), ...this.closing]);
  }

  /** Another server may have deleted the collection and made a new one of the same name. */
  private async current(name: string): Promise<LiveCollection> {
    const { id } = await this.store.collections.named(name);
    const collection = await this.get(name);
    if (collection.id === id) return collection;
    void this.drop(name, collection);
    return this.get(name);
  }

  /** With `only`, a collection that has taken its place is left alone. */
  private async drop(name: string, only?: LiveCollection): Promise<void> {
    const followed = this.loaded.get(name);
    if (!followed || (only && followed.collection !== only)) return;
    this.loaded.delete(name);
    const closed = followed
      .stopFollowing()
      .then(() => followed.collection.close())
      .catch(logFailure(`close "${name}"`));
    this.closing.add(closed);
    await closed;
    this.closing.delete(closed);
  }

  private load(name: string): Promise<LiveCollection> {
    const loading = (async () => {
      const collection = await LiveCollection.open(
        this.store,
        this.engine,
        this.reranker.get,
        await this.store.collections.named(name),
      );
      const stopFollowing = repeat(SYNC_MS, () => this.follow(name, collection), logFailure(`follow "${name}"`));
      this.loaded.set(name, { collection, stopFollowing });
      return collection;
    })().finally(() => this.loading.delete(name));
    this.loading.set(name, loading);
    return loading;
  }

  private async follow(name: string, collection: LiveCollection): Promise<void> {
    try {
      await collection.follow();
    } catch (error) {
      if ((await this.store.collections.find(name))?.id === collection.id) throw error;
      // Dropping waits for this very turn to end.
      void this.drop(name, collection);
    }
  }
}
