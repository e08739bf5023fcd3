import { hash } from 'node:crypto';
import {
  type Artifacts,
  type Change,
  type CollectionSource,
  type Document,
  embeddedTexts,
  type StoredVectors,
  TandemError,
} from '@tandem/contracts';
import { type Encoder, encodeSegment, segmentOf } from '@tandem/dense';

export function memoryArtifacts(): Artifacts {
  const files = new Map<string, Uint8Array>();
  return {
    async put(bytes) {
      const key = hash('sha256', bytes);
      files.set(key, Uint8Array.from(bytes));
      return key;
    },
    async get(key) {
      const bytes = files.get(key);
      if (!bytes) throw new TandemError('NOT_FOUND', `The artifact ${key} is missing.`);
      return Uint8Array.from(bytes);
    },
  };
}

/** What PostgreSQL and the trainers are to a replica, in maps. It never purges or compacts. */
export class MemorySource implements CollectionSource {
  readonly id = 1;
  /** The number of the last write. */
  seq = 0;
  private readonly changes = new Map<string, Change>();
  private readonly textsByKey = new Map<string, string>();
  /** By the encoder's fingerprint. */
  private readonly spaces = new Map<string, { keys: Set<string>; segments: string[] }>();
  private saved?: { artifact: string; seq: number };

  constructor(
    readonly artifacts: Artifacts,
    private readonly fields: string[],
  ) {}

  write(documents: Document[], deletedIds: string[] = []): void {
    const seq = ++this.seq;
    for (const document of documents) {
      const textKeys = embeddedTexts(document, this.fields).map((text) => this.keyOf(text));
      this.changes.set(document.id, { id: document.id, seq, body: JSON.stringify(document), textKeys });
    }
    for (const id of deletedIds) this.changes.set(id, { id, seq, body: null, textKeys: [] });
  }

  /** Stores the vectors that the encoder's space lacks, as one more segment. */
  async embed(fingerprint: string, encoder: Encoder): Promise<void> {
    const space = this.spaces.getOrInsert(fingerprint, { keys: new Set(), segments: [] });
    const keys = [...this.textsByKey.keys()].filter((key) => !space.keys.has(key));
    if (keys.length === 0) return;
    const chunks = await encoder.embedDocuments(keys.map((key) => this.textsByKey.get(key)!));
    space.segments.push(await this.artifacts.put(encodeSegment(segmentOf(keys, chunks))));
    for (const key of keys) space.keys.add(key);
  }

  async *changesAfter(seq: number): AsyncIterable<Change[]> {
    yield [...this.changes.values()].filter((change) => change.seq > seq).sort((a, b) => a.seq - b.seq);
  }

  async countUpTo(seq: number): Promise<number> {
    return [...this.changes.values()].filter((change) => change.seq <= seq).length;
  }

  async purgedSeq(): Promise<number> {
    return 0;
  }

  async purgedAmong(): Promise<Change[]> {
    return [];
  }

  async savedIndex(): Promise<{ artifact: string; seq: number } | undefined> {
    return this.saved;
  }

  async saveIndex(saved: { artifact: string; seq: number }): Promise<void> {
    this.saved = saved;
  }

  async vectorsAfter(fingerprint: string, number: number): Promise<StoredVectors> {
    const segments = this.spaces.get(fingerprint)?.segments.slice(number) ?? [];
    return { generation: 0, segments, numbers: segments.map((_, i) => number + i + 1), graph: null };
  }

  async reportDamage(fingerprint: string): Promise<void> {
    throw new Error(`The vectors of ${fingerprint} could not be read.`);
  }

  /** Empty text has an empty key, and no vector. */
  private keyOf(text: string): string {
    const key = text && hash('sha256', text, 'base64url');
    if (key) this.textsByKey.set(key, text);
    return key;
  }
}
