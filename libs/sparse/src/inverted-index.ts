import { aligned, binaryFormat } from '@tandem/binary';
import { type Document, embeddedText, fieldText } from '@tandem/contracts';
import { sum } from '@tandem/lists';
import { forEachYielding } from '@tandem/runtime';
import { type Detector, loadDetector, UNDETERMINED } from './detect-language';
import { ForwardIndex } from './forward-index';
import { Language } from './language';
import { Postings, type StoredPostings } from './postings';
import { TokenTable } from './token-table';
import { forEachToken, piecesOf } from './tokens';

interface StoredIndex {
  ids: string[];
  languages: string[];
  fieldLengths: Uint32Array;
  postings: StoredPostings;
  words: Uint32Array;
}

/** The live documents of one language: how many, and each field's length over all of them. */
export interface Totals {
  documents: number;
  lengths: number[];
}

/** The fields in which some document has a word. */
export function fieldsInUse(fields: readonly string[], totals: ReadonlyMap<Language, Totals>): string[] {
  return fields.filter((_, field) => totals.values().some(({ lengths }) => lengths[field] > 0));
}

const format = binaryFormat<StoredIndex>('inverted-index', 2);
const MIN_DEAD_TO_COMPACT = 64;

/**
 * Postings and lengths, taking updates. A replaced or deleted document only loses its ordinal; statistics are counted
 * over the live ordinals, so they always equal a fresh build's.
 */
export class InvertedIndex {
  /** By ordinal. A dead ordinal has no id. */
  ids: (string | undefined)[] = [];
  ordinals = new Map<string, number>();
  /** By ordinal, then field. Stop words and codes are indexed, but add no length. */
  fieldLengths: number[] = [];
  postings = new Postings();
  forward = new ForwardIndex();
  readonly totals = new Map<Language, Totals>();
  /** Changes with every write, so that what was derived from the index can be dropped. */
  version = 0;
  private languages: Language[] = [];
  /** For each token met, twice its term's number, plus 1 if it adds no length.  */
  private readonly known = new Map<Language, TokenTable>();

  private constructor(
    readonly fields: readonly string[],
    private readonly detect: Detector,
  ) {}

  /** `language` is that of the documents that name none. */
  static async open(fields: readonly string[], language: string, saved?: Uint8Array): Promise<InvertedIndex> {
    const index = new InvertedIndex(fields, language === UNDETERMINED ? await loadDetector() : () => language);
    if (saved) index.restore(format.decode(saved));
    return index;
  }

  /** Analyses a long document's words in turns. That is most of the work of `set`, which cannot be interrupted. */
  async prepare(document: Document): Promise<void> {
    const language = this.languageOf(document);
    await forEachYielding(
      this.fields.flatMap((name) => [...piecesOf(fieldText(document, name))]),
      ({ piece }) => {
        const known = this.tokensOf(language);
        forEachToken(piece, (kind, start, end) => known.get(piece, start, end, kind));
      },
    );
  }

  set(document: Document): void {
    this.delete(document.id);
    const language = this.languageOf(document);
    const ordinal = this.ids.push(document.id) - 1;
    this.ordinals.set(document.id, ordinal);
    this.languages.push(language);
    const known = this.tokensOf(language);
    this.fields.forEach((name, field) => {
      const text = fieldText(document, name);
      let length = 0;
      forEachToken(text, (kind, start, end) => {
        const code = known.get(text, start, end, kind);
        this.postings.count(code >> 1, ordinal, field);
        if (code & 1) return;
        this.forward.append(code >> 1);
        length++;
      });
      this.fieldLengths.push(length);
    });
    this.forward.endDocument();
    this.tally(ordinal, 1);
  }

  delete(id: string): void {
    const ordinal = this.ordinals.get(id);
    if (ordinal === undefined) return;
    this.ordinals.delete(id);
    this.ids[ordinal] = undefined;
    this.tally(ordinal, -1);
    if (this.ids.length > 2 * this.ordinals.size + MIN_DEAD_TO_COMPACT) this.restore(this.packed());
  }

  languageAt(ordinal: number): Language {
    return this.languages[ordinal];
  }

  lengthsAt(ordinal: number): number[] {
    return this.fieldLengths.slice(ordinal * this.fields.length, (ordinal + 1) * this.fields.length);
  }

  save(): Uint8Array {
    this.known.clear();
    return format.encode(this.packed());
  }

  private languageOf(document: Document): Language {
    return Language.of(document.language ?? this.detect(embeddedText(document, this.fields)));
  }

  private tokensOf(language: Language): TokenTable {
    let known = this.known.get(language);
    if (known) return known;
    known = new TokenTable((token, kind) => {
      const { key, isStop } = language.analyse(kind, token);
      return 2 * this.postings.add(key) + Number(isStop || kind === 'code');
    });
    this.known.set(language, known);
    return known;
  }

  private tally(ordinal: number, sign: 1 | -1): void {
    const language = this.languages[ordinal];
    const totals = this.totals.get(language) ?? { documents: 0, lengths: this.fields.map(() => 0) };
    this.lengthsAt(ordinal).forEach((length, field) => (totals.lengths[field] += sign * length));
    if ((totals.documents += sign) > 0) this.totals.set(language, totals);
    else this.totals.delete(language);
    this.version++;
  }

  private packed(): StoredIndex {
    const live = [...this.ordinals.values()];
    const renumbered = new Int32Array(this.ids.length).fill(-1);
    live.forEach((ordinal, i) => (renumbered[ordinal] = i));
    const { postings, numbers } = this.postings.packed(renumbered);
    return {
      ids: [...this.ordinals.keys()],
      languages: live.map((ordinal) => this.languages[ordinal].code),
      fieldLengths: Uint32Array.from(
        this.fieldLengths.filter((_, i) => renumbered[Math.floor(i / this.fields.length)] >= 0),
      ),
      postings,
      words: this.forward.packed(live, numbers),
    };
  }

  private restore({ ids, languages, fieldLengths, postings, words }: StoredIndex): void {
    this.ids = ids;
    this.ordinals = new Map(ids.map((id, ordinal) => [id, ordinal]));
    this.languages = languages.map((code) => Language.of(code));
    this.fieldLengths = [...new Uint32Array(aligned(fieldLengths))];
    this.postings = Postings.load(postings);
    this.forward = ForwardIndex.load(
      words,
      ids.map((_, ordinal) => sum(this.lengthsAt(ordinal))),
    );
    this.known.clear();
    this.totals.clear();
    ids.forEach((_, ordinal) => this.tally(ordinal, 1));
  }
}
