import { setImmediate as yieldToRequests } from 'node:timers/promises';
import type { Change, CollectionSource, Document, EncoderSpec, LexicalSpec } from '@tandem/contracts';
import { fieldNames, logFailure, logger } from '@tandem/contracts';
import type { DocumentLookUp, Entry, LexicalIndex, Replica } from '@tandem/search';
import { fieldsInUse, InvertedIndex } from '@tandem/sparse';
import { FollowedVectors } from './followed-vectors';
import { memoryDenseIndex, memoryLexicalIndex } from './indexes';

/** The inverted index is saved again once this share of it would have to be replayed at a restart. */
const RESAVE_SHARE = 0.2;
/** A large write holds up the searches for no longer than this at a time. */
const TURN_MS = 3;

/** A collection in this process's memory. */
export class MemoryReplica implements Replica {
  readonly lexical: LexicalIndex;
  private seq = 0;
  private readonly held = new Map<string, Change>();
  private readonly spaces = new Set<FollowedVectors>();
  private unsaved = 0;

  private constructor(
    private readonly source: CollectionSource,
    private readonly index: InvertedIndex,
    private readonly savedSeq: number,
  ) {
    this.lexical = memoryLexicalIndex(index, this.documentOf);
  }

  /** Starts from the saved inverted index. One that cannot be read is rebuilt, since it is only derived. */
  static async open(source: CollectionSource, lexical: LexicalSpec, seq: number): Promise<Replica> {
    const saved = await source.savedIndex();
    const load = async (from?: typeof saved): Promise<Replica> => {
      const bytes = from && (await source.artifacts.get(from.artifact));
      const index = await InvertedIndex.open(fieldNames({ lexical }), lexical.language, bytes);
      return new MemoryReplica(source, index, from?.seq ?? 0);
    };
    const replica = await load(saved).catch((error: Error) => {
      logger().warn(`Rebuilding an inverted index. ${error.message}`);
      return load();
    });
    await replica.catchUp(seq);
    return replica;
  }

  get size(): number {
    return this.held.size;
  }

  get fieldsInUse(): string[] {
    return fieldsInUse(this.index.fields, this.index.totals);
  }

  private readonly documentOf = (id: string): Document => this.held.get(id)?.document as Document;

  readonly documents: DocumentLookUp = async (ids) => ids.map(this.documentOf);

  async ids(): Promise<string[]> {
    return [...this.held.keys()];
  }

  async entries(ids: readonly string[]): Promise<Map<string, Entry>> {
    const entries = new Map<string, Entry>();
    for (const id of ids) {
      const [change, ordinal] = [this.held.get(id), this.index.ordinals.get(id)];
      if (!change || ordinal === undefined) continue;
      const language = this.index.languageAt(ordinal).code;
      entries.set(id, { document: change.document!, textKeys: change.textKeys, language });
    }
    return entries;
  }

  async catchUp(seq: number): Promise<void> {
    if (seq > this.seq) {
      for await (const changes of this.source.changesAfter(this.seq)) await this.applyInTurns(changes);
      this.seq = seq;
    }
    for (const space of this.spaces) await space.catchUp();
    if (this.unsaved > this.size * RESAVE_SHARE) {
      this.unsaved = 0;
      // The saved index only speeds up a restart, so a full disk must not fail the write that it follows.
      await this.source.artifacts
        .put(this.index.save())
        .then((artifact) => this.source.saveIndex({ artifact, seq: this.seq }))
        .catch(logFailure('save an inverted index'));
    }
  }

  async followVectors(encoder: EncoderSpec, width: number): ReturnType<Replica['followVectors']> {
    const space = new FollowedVectors(this.source, encoder, width, () => this.held.values());
    await space.catchUp();
    this.spaces.add(space);
    const index = memoryDenseIndex(space, this.index.fields.length, this.documentOf);
    return { index, close: () => this.spaces.delete(space) };
  }

  private async applyInTurns(changes: Change[]): Promise<void> {
    let endMs = performance.now() + TURN_MS;
    for (const change of changes) {
      this.apply(change);
      if (performance.now() < endMs) continue;
      await yieldToRequests();
      endMs = performance.now() + TURN_MS;
    }
  }

  private apply(change: Change): void {
    const { id, seq, document } = change;
    if (document) this.held.set(id, change);
    else this.held.delete(id);
    for (const space of this.spaces) space.apply(change);
    if (seq <= this.savedSeq) return;
    this.unsaved++;
    if (document) this.index.set(document);
    else this.index.delete(id);
  }
}
