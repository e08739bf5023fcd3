import type { Change, CollectionSource, Document, EncoderSpec, LexicalSpec, ReleaseSpec } from '@tandem/contracts';
import { fieldNames, logger, TandemError } from '@tandem/contracts';
import { decodeMixer, type Encoder } from '@tandem/dense';
import { decodeRanker, JudgmentMemory } from '@tandem/fusion';
import { decodePredictor } from '@tandem/qdap';
import { InvertedIndex } from '@tandem/sparse';
import { FollowedVectors } from './followed-vectors';
import { memoryDenseIndex, memoryLexicalIndex } from './memory-indexes';
import { featureNames } from './ranker-inputs';
import type { Parts } from './retrieval';
import { Searcher } from './searcher';
import { borrowEncoder, type EncoderLoan } from './shared-encoders';

/** The inverted index is saved again once this share of it would have to be replayed at a restart. */
const RESAVE_SHARE = 0.2;

export interface OpenRelease {
  searcher: Searcher;
  close(): Promise<void>;
}

/** A collection in memory. It applies the source's writes in order, so every replica converges. Calls must not overlap. */
export class Replica {
  private seq = 0;
  private readonly entries = new Map<string, Change & { document: Document }>();
  private readonly spaces = new Set<FollowedVectors>();
  private unsaved = 0;

  private constructor(
    private readonly source: CollectionSource,
    private readonly lexical: InvertedIndex,
    private readonly savedSeq: number,
  ) {}

  /** Starts from the saved inverted index. One that cannot be read is rebuilt, since it is only derived. */
  static async open(source: CollectionSource, lexical: LexicalSpec, seq: number): Promise<Replica> {
    const saved = await source.savedIndex();
    const load = async (from?: typeof saved): Promise<Replica> => {
      const index = await InvertedIndex.open(
        fieldNames({ lexical }),
        lexical.language,
        from && (await source.artifacts.get(from.artifact)),
      );
      return new Replica(source, index, from?.seq ?? 0);
    };
    const replica = await load(saved).catch((error: Error) => {
      logger().warn(`Rebuilding an inverted index. ${error.message}`);
      return load();
    });
    await replica.catchUp(seq);
    return replica;
  }

  get size(): number {
    return this.entries.size;
  }

  /** The fields in which some document has a word. */
  get fieldsInUse(): string[] {
    return this.lexical.fields.filter((_, field) =>
      [...this.lexical.totals.values()].some(({ lengths }) => lengths[field] > 0),
    );
  }

  document(id: string): Document | undefined {
    return this.entries.get(id)?.document;
  }

  ids(): string[] {
    return [...this.entries.keys()];
  }

  /** The language that a document is analysed in. */
  languageOf(id: string): string | undefined {
    const ordinal = this.lexical.ordinals.get(id);
    return ordinal === undefined ? undefined : this.lexical.languageAt(ordinal).code;
  }

  /** What a document has in common with its copies and with the other members of its group. */
  identities(id: string): string[] {
    const entry = this.entries.get(id);
    if (!entry) return [];
    const { document, textKeys } = entry;
    return document.group === undefined ? [textKeys[0]] : [textKeys[0], `group ${document.group}`];
  }

  /** Applies the writes up to `seq`, and loads the vectors that have been stored since the last call. */
  async catchUp(seq: number): Promise<void> {
    if (seq > this.seq) {
      for await (const changes of this.source.changesAfter(this.seq)) for (const change of changes) this.apply(change);
      this.seq = seq;
    }
    for (const space of this.spaces) await space.catchUp();
    if (this.unsaved > this.size * RESAVE_SHARE) {
      this.unsaved = 0;
      await this.source.saveIndex({ artifact: await this.source.artifacts.put(this.lexical.save()), seq: this.seq });
    }
  }

  /** Loads a release's models and vectors. Its searcher follows this replica until it is closed. */
  async openRelease(spec: ReleaseSpec, reranker?: Parts['reranker']): Promise<OpenRelease> {
    const { artifacts } = this.source;
    const documentOf = (id: string): Document => this.document(id)!;
    const parts: Parts = {
      documents: async (ids) => ids.map(documentOf),
      lexical: memoryLexicalIndex(this.lexical, documentOf),
      reranker,
    };
    const loans: EncoderLoan[] = [];
    let space: FollowedVectors | undefined;
    const close = async (): Promise<void> => {
      if (space) this.spaces.delete(space);
      await Promise.all(loans.splice(0).map((loan) => loan.giveBack()));
    };
    const openEncoder = async (encoderSpec: EncoderSpec): Promise<Encoder> => {
      loans.push(await borrowEncoder(artifacts, encoderSpec));
      return loans.at(-1)!.encoder;
    };
    try {
      if (spec.encoder) {
        const encoder = await openEncoder(spec.encoder);
        this.spaces.add(
          (space = new FollowedVectors(this.source, spec.encoder, encoder.width, () => this.entries.values())),
        );
        await space.catchUp();
        parts.dense = { encoder, index: memoryDenseIndex(space, spec.lexical.fields.length, documentOf) };
      }
      if (spec.fieldMixers) {
        const { linear, attention } = spec.fieldMixers;
        parts.mixers = {
          linear: decodeMixer(await artifacts.get(linear)),
          attention: decodeMixer(await artifacts.get(attention)),
        };
      }
      if (spec.ranker) {
        const { model, memory } = spec.ranker;
        const remembered = memory ? JudgmentMemory.decode(await artifacts.get(memory)) : undefined;
        parts.ranker = decodeRanker(await artifacts.get(model), remembered);
        if (parts.ranker.networks.plain.linear.length !== featureNames(spec, false).all.length)
          throw new TandemError(
            'PRECONDITION_FAILED',
            "The release's ranker reads other features than this Tandem makes.",
          );
      }
      if (spec.qdapS) parts.qdapS = decodePredictor(await artifacts.get(spec.qdapS.head));
      if (spec.qdapL) {
        parts.qdapL = {
          predictor: decodePredictor(await artifacts.get(spec.qdapL.head)),
          encoder: await openEncoder(spec.qdapL.encoder),
        };
      }
    } catch (error) {
      await close();
      throw error;
    }
    return { searcher: new Searcher(spec, parts), close };
  }

  private apply(change: Change): void {
    const { id, seq, document } = change;
    if (document) this.entries.set(id, { ...change, document });
    else this.entries.delete(id);
    for (const space of this.spaces) space.apply(change);
    if (seq <= this.savedSeq) return;
    this.unsaved++;
    if (document) this.lexical.set(document);
    else this.lexical.delete(id);
  }
}
