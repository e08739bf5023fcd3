import { isDamage, messageOf, type SearchOptions, type SearchResult, TandemError } from '@tandem/contracts';
import { borrowEncoder } from '@tandem/dense';
import type { Engine } from '@tandem/engines';
import { logFailure } from '@tandem/runtime';
import { type OpenRelease, openRelease, type Parts, type Searcher } from '@tandem/search';
import { type Collection, type Store } from '@tandem/store';
import pLimit from 'p-limit';
import { LoadedReleases } from './loaded-releases';
import { LoadedReplicas, type ReplicaLoan } from './loaded-replicas';

/** A live release, or a method of it, that did not load is tried again after this long, since its files may have been put back. */
const RETRY_MS = 10_000;

/** A collection as this server serves it: the live release and any others that are asked for, each over its index. */
export class LiveCollection {
  readonly id: number;
  isLogged: boolean;
  private readonly name: string;
  /** The live release, as last read. The one that answers is `releases.pinned`, which is another while this one loads. */
  private live: number;
  private failure?: { release: number; error: unknown; retryMs: number };
  private methodsRetryMs = 0;
  private readonly inTurn = pLimit(1);
  private readonly releases: LoadedReleases;
  private readonly replicas: LoadedReplicas;
  /** Keeps the first index loaded until a release has, so that each try at a damaged one does not read the documents again. */
  private firstIndex?: ReplicaLoan;
  /** The releases that have been searched by number, each with the last write that its vectors were asked for at. */
  private readonly compared = new Map<number, number>();
  /** The last write that `follow` has seen, and the last whose tombstones it has looked at. */
  private readonly seqs: { followed: number; purged: number };

  private constructor(
    private readonly store: Store,
    engine: Engine,
    private readonly reranker: Parts['reranker'],
    { id, name, seq, live, logDays }: Collection,
  ) {
    [this.id, this.name, this.live, this.isLogged] = [id, name, live, logDays !== null];
    this.seqs = { followed: seq, purged: 0 };
    this.replicas = new LoadedReplicas(store, engine, id, seq);
    this.releases = new LoadedReleases((number) => this.openRelease(number));
  }

  /** It opens even if its live release does not, so that it can be written to, and another release promoted. */
  static async open(
    store: Store,
    engine: Engine,
    reranker: Parts['reranker'],
    row: Collection,
  ): Promise<LiveCollection> {
    const spec = await store.releases.spec(row.id, row.live);
    // The encoder's thread starts while this one reads the documents. If that fails, so does loading the release.
    const loan = spec.encoder && borrowEncoder(store.artifacts, spec.encoder).catch(() => undefined);
    try {
      const collection = new LiveCollection(store, engine, reranker, row);
      collection.firstIndex = await collection.replicas.borrow(spec);
      await collection.loadLive();
      return collection;
    } finally {
      await (await loan)?.giveBack();
    }
  }

  /** Makes the writes so far searchable by keyword. It waits for no release to load. */
  async applyWrites(): Promise<void> {
    await this.replicas.catchUp((await this.read()).seq, 'keyword');
  }

  /** Catches up with the database. A promoted release is loaded whole while the old one keeps answering. */
  async sync(): Promise<void> {
    const { seq } = await this.read();
    await this.loadLive();
    await this.replicas.catchUp(seq);
  }

  /** One turn of following the database. It purges the tombstones of the turn before, which other servers have had time to read. */
  async follow(): Promise<void> {
    const { seq } = await this.read();
    void this.loadLive();
    this.retryMethods();
    this.releases.trim();
    await this.followSpares(seq);
    await this.replicas.catchUp(seq);
    const { followed, purged } = this.seqs;
    this.seqs.followed = seq;
    if (followed > purged && (await this.store.documents.tombstones.purge(this.id, followed, this.replicas.size)))
      this.seqs.purged = followed;
  }

  /** Runs in memory, and never waits on the database. */
  search(
    texts: readonly string[],
    options: SearchOptions,
    number?: number,
  ): Promise<(SearchResult & { release: number })[]> {
    return this.use(async (searcher, release) => {
      if (number !== undefined && !this.compared.has(number)) this.compared.set(number, 0);
      return (await searcher.search(texts, options)).map((result) => ({ ...result, release }));
    }, number);
  }

  /** Lends the searcher of the live release, or of another. */
  async use<T>(work: (searcher: Searcher, release: number) => Promise<T>, wanted?: number): Promise<T> {
    if (wanted === undefined && this.releases.pinned === undefined) await this.loadLive();
    const number = wanted ?? this.releases.pinned;
    if (number === undefined) throw this.unservable();
    return this.releases.use(number, (searcher) => work(searcher, number));
  }

  close(): Promise<void> {
    return this.releases.close();
  }

  private async openRelease(number: number): Promise<OpenRelease> {
    const spec = await this.store.releases.spec(this.id, number);
    const loan = await this.replicas.borrow(spec);
    try {
      const release = await openRelease(loan.replica, this.store.artifacts, spec, this.reranker);
      return { ...release, close: () => release.close().finally(() => loan.giveBack()) };
    } catch (error) {
      loan.giveBack();
      throw error;
    }
  }

  /** Unloads the releases that have been pruned. One that is searched beside the live one gets vectors for new writes, as that does. */
  private async followSpares(seq: number): Promise<void> {
    const { id, store, releases, compared } = this;
    const { spares } = releases;
    const kept = spares.length ? await store.releases.numbers(id) : [];
    for (const number of spares) if (!kept.includes(number)) releases.unload(number);
    for (const [number, wantedSeq] of compared) {
      if (!releases.spares.includes(number)) compared.delete(number);
      else if (wantedSeq < seq && kept.includes(number)) {
        const spec = await store.releases.spec(id, number);
        if (spec.encoder) await store.spaces.want(id, spec, seq);
        compared.set(number, seq);
      }
    }
  }

  /** Reads take turns, so that an older one never sets `live` back. */
  private async read(): Promise<Collection> {
    const row = await this.inTurn(() => this.store.collections.get(this.id));
    [this.live, this.isLogged] = [row.live, row.logDays !== null];
    return row;
  }

  /** Never fails. A release that does not load leaves the one before it answering, if there is one. */
  private async loadLive(): Promise<void> {
    const { live, failure, releases } = this;
    if (live === releases.pinned || (failure?.release === live && Date.now() < failure.retryMs)) return;
    try {
      const pin = async (): Promise<void> => {
        if (this.live === live) releases.pinned = live;
      };
      await releases.use(live, pin, true);
      this.firstIndex?.giveBack();
      this.failure = this.firstIndex = undefined;
    } catch (error) {
      if (this.failure?.release !== live) logFailure(`load release ${live} of "${this.name}"`)(error);
      this.failure = { release: live, error, retryMs: Date.now() + RETRY_MS };
    }
    if (this.live !== live) await this.loadLive();
  }

  private retryMethods(): void {
    const { pinned } = this.releases;
    if (pinned === undefined || Date.now() < this.methodsRetryMs) return;
    this.methodsRetryMs = Infinity;
    void this.releases
      .use(pinned, ({ parts }) => parts.methods.loadPending())
      .catch(logFailure(`load the methods of "${this.name}"`))
      .finally(() => (this.methodsRetryMs = Date.now() + RETRY_MS));
  }

  private unservable(): unknown {
    const { release, error } = this.failure!;
    if (!isDamage(error)) return error;
    const { name } = this;
    const message = `Release ${release} of "${name}" is live, but cannot be loaded. ${messageOf(error)} Go back with tandem rollback ${name}, promote another release, or restore a backup.`;
    return new TandemError('PRECONDITION_FAILED', message, { cause: error });
  }
}
