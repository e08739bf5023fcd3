import { logFailure } from '@tandem/runtime';
import type { OpenRelease, Searcher } from '@tandem/search';
import pLimit from 'p-limit';

/** A release that is not live stays loaded for a while after its last use, for the next comparison or its promotion. */
const SPARE = { keptMs: 120_000, most: 2 };

interface Loaded {
  release: Promise<OpenRelease>;
  /** The requests that are using it, or waiting for it to load. */
  users: number;
  usedMs: number;
}

/** The releases of one collection that a server has in memory. */
export class LoadedReleases {
  /** The release that is never unloaded. */
  pinned?: number;
  /** Once it is closed, a release stays loaded only while a request uses it. */
  isClosed = false;
  /** The least recently used is first. */
  private readonly loaded = new Map<number, Loaded>();
  private readonly pending = new Set<Promise<unknown>>();
  private readonly inTurn = pLimit(1);

  constructor(private readonly open: (number: number) => Promise<OpenRelease>) {}

  /** Lends a release's searcher. Releases load one at a time, but one that `isUrgent` does not wait its turn. */
  use<T>(number: number, work: (searcher: Searcher) => Promise<T>, isUrgent = false): Promise<T> {
    const entry = this.loaded.get(number) ?? this.load(number, isUrgent);
    this.loaded.delete(number);
    this.loaded.set(number, entry);
    entry.users++;
    const result = entry.release.then(({ searcher }) => work(searcher));
    return this.track(
      result.finally(() => {
        entry.users--;
        entry.usedMs = Date.now();
        this.trim();
      }),
    );
  }

  /** The releases that are loaded or loading, other than the pinned one. The least recently used is first. */
  get spares(): number[] {
    return [...this.loaded.keys()].filter((number) => number !== this.pinned || this.isClosed);
  }

  /** Unloads the releases that are too many, or have been idle too long. */
  trim(): void {
    const [most, { spares }] = [this.isClosed ? 0 : SPARE.most, this];
    for (const [i, number] of spares.entries())
      if (spares.length - i > most || Date.now() - this.loaded.get(number)!.usedMs >= SPARE.keptMs) this.unload(number);
  }

  /** Does nothing to a release that is pinned or in use. */
  unload(number: number): void {
    const entry = this.loaded.get(number);
    if (!entry || entry.users || (number === this.pinned && !this.isClosed)) return;
    this.loaded.delete(number);
    this.track(entry.release.then((each) => each.close())).catch(logFailure('close a release'));
  }

  /** Waits for the requests in hand. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.trim();
    while (this.pending.size) await Promise.allSettled(this.pending);
  }

  private load(number: number, isUrgent: boolean): Loaded {
    const release = isUrgent ? this.open(number) : this.inTurn(() => this.open(number));
    release.catch(() => this.loaded.delete(number));
    return { release, users: 0, usedMs: Date.now() };
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.pending.add(work);
    return work.finally(() => this.pending.delete(work));
  }
}
