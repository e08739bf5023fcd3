import type { Change, CollectionSource, Document, EncoderSpec, LexicalSpec, ReleaseSpec } from '@tandem/contracts';
import { decodeSegment, Encoder, loadCheckpoint, storedFiles, VectorIndex } from '@tandem/dense';
import { decodePredictor } from '@tandem/qdap';
import { InvertedIndex } from '@tandem/sparse';
import { denseIndex, lexicalIndex } from './indexes';
import { type Parts, Searcher } from './searcher';

/** The inverted index is saved again once this share of it would have to be replayed at a restart. */
const RESAVE_SHARE = 0.2;

interface Space {
  fingerprint: string;
  index: VectorIndex;
  segments: number;
}

export interface OpenRelease {
  searcher: Searcher;
  vectors?: VectorIndex;
  close(): Promise<void>;
}

/** A collection in memory. It applies the source's writes in order, so every replica converges. Calls must not overlap. */
export class Replica {
  /** The writes that are searchable here. */
  seq = 0;
  private readonly entries = new Map<string, { document: Document; textKey: string }>();
  private readonly spaces = new Set<Space>();
  private unsaved = 0;

  private constructor(
    private readonly source: CollectionSource,
    private readonly lexical: InvertedIndex,
    private readonly savedSeq: number,
  ) {}

  /** Starts from the saved inverted index. One that cannot be read is rebuilt, since it is only derived. */
  static async open(source: CollectionSource, spec: LexicalSpec, seq: number): Promise<Replica> {
    const saved = await source.savedIndex();
    const load = async ({ artifact, seq }: { artifact: string; seq: number }): Promise<Replica> =>
      new Replica(source, new InvertedIndex(spec, await source.artifacts.get(artifact)), seq);
    const loaded =
      saved && (await load(saved).catch((error: Error) => console.error(`Rebuilding an index. ${error.message}`)));
    const replica = loaded ?? new Replica(source, new InvertedIndex(spec), 0);
    await replica.catchUp(seq);
    return replica;
  }

  get size(): number {
    return this.entries.size;
  }

  document(id: string): Document | undefined {
    return this.entries.get(id)?.document;
  }

  /** What a document has in common with its copies and with the other members of its group. */
  identities(id: string): string[] {
    const entry = this.entries.get(id);
    if (!entry) return [];
    return entry.document.group === undefined ? [entry.textKey] : [entry.textKey, `group ${entry.document.group}`];
  }

  /** Applies the writes up to `seq`, and loads the vectors that have been stored since the last call. */
  async catchUp(seq: number): Promise<void> {
    if (seq > this.seq) {
      for await (const changes of this.source.changesAfter(this.seq)) for (const change of changes) this.apply(change);
      this.seq = seq;
    }
    for (const space of this.spaces) await this.loadSegments(space);
    if (this.unsaved > this.size * RESAVE_SHARE) {
      this.unsaved = 0;
      await this.source.saveIndex({ artifact: await this.source.artifacts.put(this.lexical.save()), seq: this.seq });
    }
  }

  /** Loads a release's models and vectors. Its searcher follows this replica until it is closed. */
  async openRelease(spec: ReleaseSpec): Promise<OpenRelease> {
    const { artifacts } = this.source;
    const parts: Parts = { lexical: lexicalIndex(this.lexical) };
    const encoders: Encoder[] = [];
    let space: Space | undefined;
    const close = async (): Promise<void> => {
      if (space) this.spaces.delete(space);
      await Promise.all(encoders.map((encoder) => encoder.close()));
    };
    const openEncoder = async (encoderSpec: EncoderSpec): Promise<Encoder> => {
      const encoder = new Encoder(await loadCheckpoint(storedFiles(artifacts, encoderSpec.files)), encoderSpec);
      encoders.push(encoder);
      return encoder;
    };
    try {
      if (spec.encoder) {
        const encoder = await openEncoder(spec.encoder);
        space = { fingerprint: spec.encoder.fingerprint, index: new VectorIndex(encoder.width), segments: 0 };
        for (const [id, { textKey }] of this.entries) space.index.set(id, textKey);
        await this.loadSegments(space);
        this.spaces.add(space);
        parts.dense = { encoder, index: denseIndex(space.index) };
      }
      if (spec.qdapS) parts.qdapS = decodePredictor(await artifacts.get(spec.qdapS.head));
      if (spec.qdapL) {
        const predictor = decodePredictor(await artifacts.get(spec.qdapL.head));
        parts.qdapL = { predictor, encoder: await openEncoder(spec.qdapL.encoder) };
      }
      await Promise.all(encoders.map((encoder) => encoder.embedQueries(['warm up'])));
    } catch (error) {
      await close();
      throw error;
    }
    return { searcher: new Searcher(spec, parts), vectors: space?.index, close };
  }

  private apply({ id, seq, document, textKey }: Change): void {
    if (document) this.entries.set(id, { document, textKey });
    else this.entries.delete(id);
    for (const { index } of this.spaces) {
      if (document) index.set(id, textKey);
      else index.delete(id);
    }
    if (seq <= this.savedSeq) return;
    this.unsaved++;
    if (document) this.lexical.set(document);
    else this.lexical.delete(id);
  }

  private async loadSegments(space: Space): Promise<void> {
    for (const artifact of await this.source.segmentsAfter(space.fingerprint, space.segments)) {
      space.index.addVectors(decodeSegment(await this.source.artifacts.get(artifact)));
      space.segments++;
    }
  }
}
