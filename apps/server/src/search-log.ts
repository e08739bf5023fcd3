import { queryKey } from '@tandem/contracts';
import { logFailure, repeat } from '@tandem/runtime';
import type { LogEntry, Store } from '@tandem/store';

const FLUSH_MS = 1000;
const EXPIRE_MS = 60_000;
/** Past this much between flushes, new entries are dropped. */
const MAX_PENDING = { entries: 10_000, characters: 8_000_000 };

/** Gathers entries for the query log and writes them behind the searches' backs, so that none waits on the database. */
export class SearchLog {
  private pending = new Map<string, LogEntry>();
  private characters = 0;
  private readonly stops: (() => Promise<void>)[];

  constructor(private readonly store: Store) {
    const onError = logFailure('write the query log');
    this.stops = [repeat(FLUSH_MS, () => this.flush(), onError), repeat(EXPIRE_MS, () => store.log.expire(), onError)];
  }

  record(collectionId: number, text: string, documentId = '', count = 1): void {
    const key = queryKey(text);
    const name = `${collectionId} ${key} ${documentId}`;
    const entry = this.pending.get(name);
    if (entry) entry.count += count;
    else if (text.trim() && this.pending.size < MAX_PENDING.entries && this.characters < MAX_PENDING.characters) {
      this.pending.set(name, { collectionId, key, text, documentId, count });
      this.characters += name.length + text.length;
    }
  }

  async flush(): Promise<void> {
    const entries = [...this.pending.values()];
    this.pending = new Map();
    this.characters = 0;
    if (entries.length) await this.store.log.add(entries);
  }

  async close(): Promise<void> {
    await Promise.all(this.stops.map((stop) => stop()));
    await this.flush().catch(() => {});
  }
}
