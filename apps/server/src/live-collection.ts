import type { SearchOptions, SearchResult } from '@tandem/contracts';
import { type OpenRelease, type Parts, Replica, type Searcher } from '@tandem/search';
import { type Collection, sourceOf, type Store } from '@tandem/store';

/** A release that is not live stays loaded this long after its last use, for the next comparison or its promotion. */
const GUEST_MS = 120_000;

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
  isLogged = false;
  private guest?: Serving & { usedMs: number };
  private turn: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly store: Store,
    private readonly reranker: Parts['reranker'],
    readonly id: number,
    private readonly replica: Replica,
    private serving: Serving,
  ) {}

  static async open(
    store: Store,
    reranker: Parts['reranker'],
    { id, seq, live, logDays }: Collection,
  ): Promise<LiveCollection> {
    const spec = await store.releases.spec(id, live);
    const replica = await Replica.open(sourceOf(store, id), spec.lexical, seq);
    const collection = new LiveCollection(store, reranker, id, replica, {
      ...(await replica.openRelease(spec, reranker)),
      number: live,
      users: new Set(),
    });
    collection.isLogged = logDays !== null;
    return collection;
  }

  get language(): string {
    return this.serving.searcher.spec.lexical.language;
  }

  /** Catches up with the database. A promoted release is loaded whole while the old one keeps answering. */
  sync(): Promise<void> {
    return this.inTurn(async () => {
      const { seq, live, logDays } = await this.store.collections.get(this.id);
      this.isLogged = logDays !== null;
      await this.replica.catchUp(seq);
      if (this.guest && Date.now() - this.guest.usedMs > GUEST_MS) this.replaceGuest();
      if (live === this.serving.number) return;
      const retired = this.serving;
      if (this.guest?.number === live) [this.serving, this.guest] = [this.guest, undefined];
      else this.serving = await this.load(live);
      retire(retired).catch(console.error);
    });
  }

  /** Runs in memory, and never waits on the database. */
  search(
    texts: readonly string[],
    options: SearchOptions,
    number?: number,
  ): Promise<(SearchResult & { release: number })[]> {
    return this.use(
      async (searcher, release) => (await searcher.search(texts, options)).map((result) => ({ ...result, release })),
      number,
    );
  }

  /** Lends the searcher of the live release, or of another. */
  async use<T>(work: (searcher: Searcher, release: number) => Promise<T>, number = this.serving.number): Promise<T> {
    const lend = (serving: Serving): { result: Promise<T> } => {
      const result = work(serving.searcher, number).finally(() => serving.users.delete(result));
      serving.users.add(result);
      return { result };
    };
    if (number === this.serving.number) return lend(this.serving).result;
    const { result } = await this.inTurn(async () => {
      if (this.guest?.number !== number) this.replaceGuest(await this.load(number));
      this.guest!.usedMs = Date.now();
      return lend(this.guest!);
    });
    return result;
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      if (this.guest) await retire(this.guest);
      await retire(this.serving);
    });
  }

  private replaceGuest(next?: Serving): void {
    if (this.guest) retire(this.guest).catch(console.error);
    this.guest = next && { ...next, usedMs: Date.now() };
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
