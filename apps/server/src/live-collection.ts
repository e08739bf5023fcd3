import { logFailure, type SearchOptions, type SearchResult, started } from '@tandem/contracts';
import type { Engine } from '@tandem/engines';
import { borrowEncoder, type OpenRelease, openRelease, type Parts, type Replica, type Searcher } from '@tandem/search';
import { type Collection, sourceOf, type Store } from '@tandem/store';

/** A release that is not live stays loaded for a while after its last use, for the next comparison or its promotion. */
const GUESTS = { keptMs: 120_000, most: 2 };

interface Serving extends OpenRelease {
  number: number;
  /** The requests that are using this release. It is closed when they end. */
  users: Set<Promise<unknown>>;
}

async function retire(serving: Serving): Promise<void> {
  await Promise.allSettled(serving.users);
  await serving.close();
}

function retireLater(serving: Serving): void {
  retire(serving).catch(logFailure('close a release'));
}

/** A collection as this server serves it: a replica, and the live release over it. */
export class LiveCollection {
  isLogged = false;
  /** The least recently used is first. */
  private readonly guests = new Map<number, { serving: Serving; usedMs: number }>();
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
    engine: Engine,
    reranker: Parts['reranker'],
    { id, seq, live, logDays }: Collection,
  ): Promise<LiveCollection> {
    const spec = await store.releases.spec(id, live);
    // The encoder's thread starts while this one reads the documents.
    const loan = spec.encoder && started(borrowEncoder(store.artifacts, spec.encoder));
    const collection = await engine
      .open(sourceOf(store, id), spec.lexical, seq)
      .then(async (replica) => {
        const release = await openRelease(replica, store.artifacts, spec, reranker);
        return new LiveCollection(store, reranker, id, replica, { ...release, number: live, users: new Set() });
      })
      .finally(async () => (await loan)?.giveBack());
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
      this.trimGuests();
      if (live === this.serving.number) return;
      const retired = this.serving;
      this.serving = await this.take(live);
      retireLater(retired);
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
      if (number === this.serving.number) return lend(this.serving);
      const serving = await this.take(number);
      this.guests.set(number, { serving, usedMs: Date.now() });
      this.trimGuests();
      return lend(serving);
    });
    return result;
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      for (const { serving } of this.guests.values()) await retire(serving);
      await retire(this.serving);
    });
  }

  private trimGuests(): void {
    for (const [number, { serving, usedMs }] of this.guests) {
      if (this.guests.size <= GUESTS.most && Date.now() - usedMs < GUESTS.keptMs) return;
      this.guests.delete(number);
      retireLater(serving);
    }
  }

  /** Takes a release from among the guests, or loads it. */
  private async take(number: number): Promise<Serving> {
    const guest = this.guests.get(number);
    if (guest && this.guests.delete(number)) return guest.serving;
    const spec = await this.store.releases.spec(this.id, number);
    const release = await openRelease(this.replica, this.store.artifacts, spec, this.reranker);
    return { ...release, number, users: new Set() };
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }
}
