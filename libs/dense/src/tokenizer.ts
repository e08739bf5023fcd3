import { messageOf } from '@tandem/contracts';
import { Tokenizer as NativeTokenizer } from 'tokenizers';
import { type EncoderConfig, unsupported } from './checkpoint/config';

/** The token ids of one pass through the encoder, special tokens included. */
export type Tokens = Int32Array;

/** Neighbouring chunks share this much of their length, so that a sentence on the cut is whole in one of them. */
const OVERLAP_SHARE = 1 / 8;

export class Tokenizer {
  private constructor(
    private readonly native: NativeTokenizer,
    private readonly config: EncoderConfig,
    private readonly marks: { start: number; end: number },
  ) {}

  static async parse(tokenizerJson: Uint8Array, config: EncoderConfig): Promise<Tokenizer> {
    let native: NativeTokenizer;
    try {
      native = NativeTokenizer.fromString(new TextDecoder().decode(tokenizerJson));
    } catch (error) {
      throw unsupported(`tokenizer.json cannot be used: ${messageOf(error)}`);
    }
    // tokenizer.json often carries a shorter limit than the one sentence-transformers applies.
    native.disableTruncation();
    native.disablePadding();
    const marks = (await native.encode('')).getIds();
    if (marks.length !== 2) throw unsupported('tokenizer.json must add one start token and one end token.');
    return new Tokenizer(native, config, { start: marks[0], end: marks[1] });
  }

  /** A query is cut at the model's limit. */
  async queries(texts: readonly string[]): Promise<Tokens[]> {
    const all = await this.ids(texts.map((text) => this.config.prefixes.query + text));
    return all.map((ids) => this.marked(ids.slice(0, this.config.maxTokens - 2)));
  }

  /**
   * Cuts each document into chunks that fit the model, each with the prefix. The first is exactly what
   * sentence-transformers would keep. Empty text has no chunks.
   */
  async documents(texts: readonly string[], maxChunks: number): Promise<Tokens[][]> {
    const { prefixes, maxTokens } = this.config;
    const [{ length: prefixLength }, ...all] = await this.ids(['', ...texts].map((text) => prefixes.document + text));
    const room = Math.max(1, maxTokens - 2 - prefixLength);
    const overlap = Math.floor(room * OVERLAP_SHARE);
    return all.map((ids) => {
      const chunks: Tokens[] = [];
      let covered = prefixLength;
      while (covered < ids.length && chunks.length < maxChunks) {
        const start = chunks.length ? covered - overlap : covered;
        covered = start + room;
        chunks.push(this.marked([...ids.slice(0, prefixLength), ...ids.slice(start, covered)]));
      }
      return chunks;
    });
  }

  private async ids(texts: string[]): Promise<number[][]> {
    const prepared = texts.map((text) => (this.config.lowerCase ? text.toLowerCase() : text).trim().toWellFormed());
    const encodings = await this.native.encodeBatch(prepared, { addSpecialTokens: false });
    return encodings.map((encoding) => encoding.getIds());
  }

  private marked(ids: number[]): Tokens {
    return Int32Array.from([this.marks.start, ...ids, this.marks.end]);
  }
}
