import {
  type Change,
  type CollectionSource,
  documentIn,
  type EncoderSpec,
  fieldNames,
  type LexicalSpec,
  withFields,
} from '@tandem/contracts';
import { forEachYielding, logFailure, logger } from '@tandem/runtime';
import type { DocumentLookUp, Entry, LexicalIndex, Replica } from '@tandem/search';
import { fieldsInUse, InvertedIndex } from '@tandem/sparse';
import pLimit from 'p-limit';
import { purgedAmong } from '../purged-documents';
import { Columns } from './columns';
import { FollowedVectors } from './followed-vectors';
import { HeldDocuments } from './held-documents';
import { memoryDenseIndex, memoryLexicalIndex } from './indexes';

/** The inverted index is saved again once this share of it would have to be replayed at a restart. */
const RESAVE_SHARE = 0.2;
/** A longer document's words are analysed in turns first, since indexing it cannot pause. */
const LONG_CHARACTERS = 100_000;

/** An index of a collection in this process's memory. */
export class MemoryReplica implements Replica {
  readonly lexical: LexicalIndex;
  private seq = 0;
  private readonly held: HeldDocuments;
  private readonly columns: Columns;
  private readonly spaces = new Set<FollowedVectors>();
  private unsaved = 0;
  private readonly inTurn = pLimit(1);

  private constructor(
    private readonly source: CollectionSource,
    private readonly index: InvertedIndex,
    private readonly savedSeq: number,
  ) {
    this.held = new HeldDocuments(index.fields);
    this.columns = new Columns(this.held);
    this.lexical = memoryLexicalIndex(index, this.columns);
  }

  /** Starts from the saved inverted index. One that cannot be read is rebuilt, since it is only derived. */
  static async open(source: CollectionSource, lexical: LexicalSpec, seq: number): Promise<Replica> {
    const saved = await source.savedIndex();
    const load = async (from?: typeof saved): Promise<MemoryReplica> => {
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
    return this.held.places.size;
  }

  get fieldsInUse(): string[] {
    return fieldsInUse(this.index.fields, this.index.totals);
  }

  readonly documents: DocumentLookUp = async (ids) => ids.map((id) => this.held.at(this.held.places.get(id)));

  async ids(): Promise<string[]> {
    return [...this.held.places.keys()];
  }

  async entries(ids: readonly string[]): Promise<Map<string, Entry>> {
    const entries = new Map<string, Entry>();
    for (const id of ids) {
      const [place, ordinal] = [this.held.places.get(id), this.index.ordinals.get(id)];
      if (place === undefined || ordinal === undefined) continue;
      const language = this.index.languageAt(ordinal).code;
      entries.set(id, { document: this.held.at(place)!, textKeys: this.held.textKeys[place], language });
    }
    return entries;
  }

  async catchUp(seq: number, stage = 'vector'): Promise<void> {
    if (seq > this.seq) await this.inTurn(() => this.applyWrites(seq));
    if (stage === 'keyword') return;
    for (const space of this.spaces) if (space.isLoaded) await space.catchUp();
  }

  async followVectors(encoder: EncoderSpec, width: number): ReturnType<Replica['followVectors']> {
    const space = new FollowedVectors(this.source, encoder, width, this.held);
    const close = (): boolean => this.spaces.delete(space);
    this.spaces.add(space);
    await space.catchUp().catch((error: unknown) => {
      close();
      throw error;
    });
    return { index: memoryDenseIndex(space, this.index.fields.length, this.columns), close };
  }

  private async applyWrites(seq: number): Promise<void> {
    if (seq <= this.seq) return;
    const applyAll = async (pages: AsyncIterable<Change[]>): Promise<void> => {
      for await (const changes of pages) {
        for (const { body, seq } of changes)
          if (body && body.length > LONG_CHARACTERS && seq > this.savedSeq)
            await this.index.prepare(withFields(documentIn(body), this.index.fields));
        await forEachYielding(changes, (change) => this.apply(change));
      }
    };
    const heldBefore = this.seq > 0 || this.size > 0;
    await applyAll(this.source.changesAfter(this.seq));
    // A purge may come while the changes are read, so it is asked about after them.
    if (heldBefore && (await this.source.purgedSeq()) > this.seq)
      await applyAll(purgedAmong(this.source, await this.ids()));
    if (this.seq === 0) await this.trimSavedIndex();
    this.seq = seq;
    await this.held.repack();
    if (this.unsaved <= this.size * RESAVE_SHARE) return;
    this.unsaved = 0;
    // The saved index only speeds up a restart, so a full disk must not fail the write that it follows.
    await this.source.artifacts
      .put(this.index.save())
      .then((artifact) => this.source.saveIndex({ artifact, seq }))
      .catch(logFailure('save an inverted index'));
  }

  /** The saved index may have documents whose tombstones were purged before this replica could read them. */
  private trimSavedIndex(): Promise<void> {
    return forEachYielding([...this.index.ordinals.keys()], (id) => {
      if (this.held.places.has(id)) return;
      this.index.delete(id);
      this.unsaved++;
    });
  }

  private apply(change: Change): void {
    const { id, seq, body } = change;
    const place = this.held.apply(change);
    if (place !== undefined) this.columns.follow(place);
    for (const space of this.spaces) space.apply(change);
    if (body && seq <= this.savedSeq) return;
    if (seq > this.savedSeq) this.unsaved++;
    if (body) this.index.set(withFields(documentIn(body), this.index.fields));
    else this.index.delete(id);
  }
}
