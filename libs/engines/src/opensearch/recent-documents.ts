import { InvertedIndex } from '@tandem/sparse';
import type { StoredChange, StoredDocuments } from './stored-documents';

const MOST = { documents: 2000, characters: 8_000_000 };

interface Held {
  changes: Map<string, StoredChange>;
  characters: number;
  /** Of those that a keyword search has needed. */
  index?: Promise<InvertedIndex>;
}

/** The documents that the latest searches have fetched, since each search reads its own several times. */
export class RecentDocuments {
  private held: Held = { changes: new Map(), characters: 0 };

  constructor(private readonly stored: StoredDocuments) {}

  /** Those of the documents that exist. */
  async get(ids: readonly string[], held = this.withRoom()): Promise<StoredChange[]> {
    for (const change of await this.stored.get([...new Set(ids)].filter((id) => !held.changes.has(id)))) {
      held.changes.set(change.id, change);
      held.characters += change.body?.length ?? 0;
    }
    return ids.flatMap((id) => held.changes.get(id) ?? []).filter(({ body }) => body);
  }

  /** An index of at least those of the documents that exist. */
  async indexed(ids: readonly string[]): Promise<InvertedIndex> {
    const held = this.withRoom();
    // Every stored document has its language, so the index's own is never used.
    const index = await (held.index ??= InvertedIndex.open(this.stored.fields, 'en'));
    for (const { id, body, language } of await this.get(ids, held))
      if (!index.ordinals.has(id)) index.set({ ...this.stored.documentIn(body!), language });
    return index;
  }

  private withRoom(): Held {
    const isFull = this.held.changes.size > MOST.documents || this.held.characters > MOST.characters;
    return (this.held = isFull ? { changes: new Map(), characters: 0 } : this.held);
  }
}
