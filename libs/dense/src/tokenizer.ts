import { messageOf, type Span } from '@tandem/contracts';
import { type Encoding, Tokenizer as NativeTokenizer } from 'tokenizers';
import { type EncoderConfig, unsupported } from './checkpoint/config';

/** The token ids of one pass through the encoder, special tokens included. */
export type Tokens = Int32Array;

/** Tokens, and the part of the text that they cover. */
export interface Chunk extends Span {
  tokens: Tokens;
}

/** The native tokenizer counts code points. Returns the UTF-16 offset of each, and of the end. */
function unitOffsets(text: string): number[] {
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1)! + character.length);
  return offsets;
}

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
    const encodings = await this.encode(texts.map((text) => this.config.prefixes.query + text));
    return encodings.map((encoding) => this.marked(encoding.getIds().slice(0, this.config.maxTokens - 2)));
  }

  /**
   * Cuts each document into chunks that fit the model, each with the prefix. The first is exactly what
   * sentence-transformers would keep. Empty text has no chunks.
   */
  async documents(texts: readonly string[], maxChunks: number): Promise<Chunk[][]> {
    const { prefixes, maxTokens } = this.config;
    const [bare, ...encodings] = await this.encode(['', ...texts].map((text) => prefixes.document + text));
    const prefixLength = bare.getLength();
    const room = Math.max(1, maxTokens - 2 - prefixLength);
    const overlap = Math.floor(room * OVERLAP_SHARE);
    return encodings.map((encoding, t) => {
      const ids = encoding.getIds();
      const [text, skipped] = [texts[t], [...prefixes.document.trimStart()].length];
      const units = ids.length > prefixLength + room ? unitOffsets(text) : [];
      const offsetOf = (token: number): number =>
        token >= ids.length
          ? text.length
          : (units[Math.max(0, encoding.tokenToChars(token)![0] - skipped)] ?? text.length);
      const chunks: Chunk[] = [];
      let covered = prefixLength;
      while (covered < ids.length && chunks.length < maxChunks) {
        const first = chunks.length ? covered - overlap : covered;
        covered = first + room;
        const tokens = this.marked([...ids.slice(0, prefixLength), ...ids.slice(first, covered)]);
        chunks.push({ tokens, start: chunks.length ? offsetOf(first) : 0, end: offsetOf(covered) });
      }
      return chunks;
    });
  }

  /** A query joined to each text, as a cross-encoder reads them. The query keeps at most half the room. */
  async pairs(query: string, texts: readonly string[]): Promise<{ tokens: Tokens; types: Tokens }[]> {
    const { maxTokens, firstPosition } = this.config;
    const [asked, ...encodings] = await this.encode([query, ...texts]);
    const first = this.marked(asked.getIds().slice(0, maxTokens / 2));
    // XLM-RoBERTa has no token types, and parts the texts with a second end token.
    const [parting, type] = firstPosition ? [[this.marks.end], 0] : [[], 1];
    return encodings.map((encoding) => {
      const second = [...parting, ...encoding.getIds()].slice(0, maxTokens - first.length - 1);
      const tokens = Int32Array.from([...first, ...second, this.marks.end]);
      return { tokens, types: new Int32Array(tokens.length).fill(type, first.length) };
    });
  }

  private encode(texts: string[]): Promise<Encoding[]> {
    const prepared = texts.map((text) => (this.config.lowerCase ? text.toLowerCase() : text).trim().toWellFormed());
    return this.native.encodeBatch(prepared, { addSpecialTokens: false });
  }

  private marked(ids: number[]): Tokens {
    return Int32Array.from([this.marks.start, ...ids, this.marks.end]);
  }
}
