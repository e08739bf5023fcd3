import type { SearchOptions, SearchResult } from '@tandem/contracts';
import { type OpenRelease, type Parts, Replica, type Searcher } from '@tandem/search';
import { type Collection, sourceOf, type Store } from '@tandem/store';

interface Serving extends OpenRelease {
  number: number;
  /** The requests that are using this release. It is closed when they end. */
  users: Set<Promise<unknown>>;
}

async function retire(serving: Serving): Promise<void> {
  await Promise.allSettled(serving.users);
  await serving.close();
}

/** A collection as this server serves it: a replica, and the live release over it. */
export class LiveCollection {
  private turn: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly store: Store,
    private readonly reranker: Parts['reranker'],
    readonly id: number,
    private readonly replica: Replica,
    private serving: Serving,
  ) {}

  static async open(store: Store, reranker: Parts['reranker'], { id, seq, live }: Collection): Promise<LiveCollection> {
    const spec = await store.releases.spec(id, live);
    const replica = await Replica.open(sourceOf(store, id), spec.lexical, seq);
    return new LiveCollection(store, reranker, id, replica, {
      ...(await replica.openRelease(spec, reranker)),
      number: live,
      users: new Set(),
    });
  }

  get language(): string {
    return this.serving.searcher.spec.lexical.language;
  }

  /** Catches up with the database. A promoted release is loaded whole while the old one keeps answering. */
  sync(): Promise<void> {
    return this.inTurn(async () => {
      const { seq, live } = await this.store.collections.get(this.id);
      await this.replica.catchUp(seq);
      if (live === this.serving.number) return;
      const retired = this.serving;
      this.serving = await this.load(live);
      retire(retired).catch(console.error);
    });
  }

  /** Runs in memory, and never waits on the database. */
  search(texts: readonly string[], options: SearchOptions): Promise<(SearchResult & { release: number })[]> {
    return this.use(async (searcher, release) =>
      (await searcher.search(texts, options)).map((result) => ({ ...result, release })),
    );
  }

  /** Lends the live release's searcher, or loads another release's for the length of the work. */
  async use<T>(work: (searcher: Searcher, release: number) => Promise<T>, number = this.serving.number): Promise<T> {
    const isLive = number === this.serving.number;
    const serving = isLive ? this.serving : await this.inTurn(() => this.load(number));
    const result = work(serving.searcher, number);
    serving.users.add(result);
    try {
      return await result;
    } finally {
      serving.users.delete(result);
      if (!isLive) await serving.close();
    }
  }

  close(): Promise<void> {
    return this.inTurn(() => retire(this.serving));
  }

  private async load(number: number): Promise<Serving> {
    const release = await this.replica.openRelease(await this.store.releases.spec(this.id, number), this.reranker);
    return { ...release, number, users: new Set() };
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }
}
