import { logFailure, repeat } from '@tandem/contracts';
import type { Engine } from '@tandem/engines';
import type { Store } from '@tandem/store';
import { LiveCollection } from './live-collection';
import type { Reranker } from './reranker';

const SYNC_MS = 500;

/** The collections that this server has loaded. Each is loaded at its first use, and then follows the database. */
export class Catalog {
  private readonly loading = new Map<string, Promise<LiveCollection>>();
  private readonly loaded = new Map<string, LiveCollection>();
  private readonly stopSyncing: () => Promise<void>;

  constructor(
    private readonly store: Store,
    private readonly engine: Engine,
    private readonly reranker: Reranker,
  ) {
    this.stopSyncing = repeat(SYNC_MS, () => this.syncAll(), logFailure('follow the database'));
  }

  async get(name: string): Promise<LiveCollection> {
    return this.loaded.get(name) ?? this.loading.get(name) ?? this.load(name);
  }

  /** Makes everything that has been committed so far searchable on this server. */
  async synced(name: string): Promise<LiveCollection> {
    const { id } = await this.store.collections.named(name);
    // Another server may have deleted the collection and made a new one of the same name.
    if ((await this.get(name)).id !== id) await this.drop(name);
    const collection = await this.get(name);
    await collection.sync();
    return collection;
  }

  async delete(name: string): Promise<void> {
    await this.store.collections.delete((await this.store.collections.named(name)).id);
    await this.drop(name);
    await this.engine.collect(this.store.collections.inUse);
  }

  private async drop(name: string): Promise<void> {
    const collection = this.loaded.get(name);
    this.loaded.delete(name);
    await collection?.close();
  }

  /** One collection that cannot be loaded must not keep the others from being served. */
  async loadAll(): Promise<void> {
    for (const { name } of await this.store.collections.list()) {
      await this.get(name).catch(logFailure(`load "${name}"`));
    }
  }

  async close(): Promise<void> {
    await this.stopSyncing();
    await Promise.allSettled(this.loading.values());
    for (const name of [...this.loaded.keys()]) await this.drop(name);
  }

  private load(name: string): Promise<LiveCollection> {
    const loading = (async () => {
      const collection = await LiveCollection.open(
        this.store,
        this.engine,
        this.reranker.get,
        await this.store.collections.named(name),
      );
      this.loaded.set(name, collection);
      return collection;
    })().finally(() => this.loading.delete(name));
    this.loading.set(name, loading);
    return loading;
  }

  private async syncAll(): Promise<void> {
    const loaded = [...this.loaded];
    if (loaded.length === 0) return;
    const existing = new Set((await this.store.collections.list()).map(({ id }) => id));
    await Promise.all(
      loaded.map(async ([name, collection]) => {
        if (this.loaded.get(name) !== collection) return;
        await (existing.has(collection.id) ? collection.sync() : this.drop(name)).catch(async (error: unknown) => {
          // One that was deleted meanwhile is dropped in the next round.
          if ((await this.store.collections.find(name))?.id === collection.id) throw error;
        });
      }),
    );
  }
}
