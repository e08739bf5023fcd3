import { detached } from '@tandem/runtime';
import snowball from 'snowball-stemmers';
import stopword from 'stopword';
import { forEachToken, type TokenKind } from './tokens';

/** Raise this when a text would get other terms than before. Indexes are keyed by it. */
export const ANALYSIS_VERSION = 1;

/** For all languages together. An entry takes `entryBytes`, and two strings of its token's length. */
const CACHE = { bytes: 48 * 2 ** 20, entryBytes: 160, tokenLength: 64 };
/** No more of a token is read. It is more than a query can have, so no match is lost. */
const MAX_TOKEN_LENGTH = 16_000;
/**
 * Normalising sorts each run of marks, in quadratic time. As in Unicode's stream-safe format, no real text has a run of
 * over 30, and the rest of one is dropped. The two halfwidth sound marks become marks when they are normalised.
 */
const EXCESS_MARKS = /([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+/gu;
/** Longer tokens are data, not words, and the stemmers take quadratic time over them. */
const MAX_STEMMED_LENGTH = 40;
/** Marks that people leave out when they type. In other scripts, such as Devanagari, marks are letters. */
const OPTIONAL_MARKS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}е])\p{M}+|[\p{Cf}\u0640]/gu;

const STOP_WORDS = new Map(
  Object.entries(stopword)
    .filter(([code]) => /^[a-z]{3}$/.test(code))
    .map(([code, words]) => [new Intl.Locale(code).language, words as string[]]),
);

function streamSafe(text: string): string {
  return text.length > 30 ? text.replace(EXCESS_MARKS, '$1') : text;
}

/** Removes the differences of case, accents, width and composition. Turkish's two I's become one. */
export function fold(token: string): string {
  if (/^\w*$/.test(token)) return token.toLowerCase();
  const bare = streamSafe(token).normalize('NFKD').toLowerCase().replace(OPTIONAL_MARKS, '');
  return streamSafe(bare).replaceAll('ı', 'i').replaceAll('ß', 'ss').normalize('NFC');
}

export interface Term {
  /** Starts with its language's prefix, so that each language has terms of its own in one index. */
  key: string;
  isStop: boolean;
}

/** Turns tokens into index terms. A language that the libraries know also gets stop words and stemming. */
export class Language {
  private static readonly known = new Map<string, Language>();
  private static cachedBytes = 0;
  readonly prefix: string;
  private readonly stemmer?: snowball.Stemmer;
  private readonly stopWords: Set<string>;
  private readonly terms = new Map<string, Term>();

  private constructor(readonly code: string) {
    const name = new Intl.DisplayNames('en', { type: 'language' }).of(code)!.toLowerCase().split(' ')[0];
    this.prefix = `${code} `;
    this.stemmer = snowball.algorithms().includes(name) ? snowball.newStemmer(name) : undefined;
    this.stopWords = new Set(STOP_WORDS.get(code === 'no' ? 'nb' : code)?.map(fold));
  }

  static of(code: string): Language {
    return this.known.getOrInsertComputed(code, () => new Language(code));
  }

  /** `analyse`, remembered. */
  term(kind: TokenKind, token: string): Term {
    if (token.length > CACHE.tokenLength) return this.analyse(kind, token);
    const known = this.terms.get(token);
    if (known) return known;
    if ((Language.cachedBytes += CACHE.entryBytes + 4 * token.length) > CACHE.bytes) {
      for (const { terms } of Language.known.values()) terms.clear();
      Language.cachedBytes = 0;
    }
    const kept = detached(token);
    const term = this.analyse(kind, kept);
    this.terms.set(kept, term);
    return term;
  }

  analyse(kind: TokenKind, token: string): Term {
    const folded = fold(token.slice(0, MAX_TOKEN_LENGTH));
    const text =
      kind === 'code' ? folded.replace(/[^\p{L}\p{M}\p{N}]+/gu, '-') : kind === 'word' ? this.stem(folded) : folded;
    return { key: this.prefix + text, isStop: kind === 'word' && this.stopWords.has(folded) };
  }

  stem(folded: string): string {
    return (folded.length <= MAX_STEMMED_LENGTH && this.stemmer?.stem(folded)) || folded;
  }
}

/** A text's terms, without its stop words. */
export function contentTerms(text: string, code: string): string[] {
  const terms: Term[] = [];
  forEachToken(text, (kind, start, end) => terms.push(Language.of(code).term(kind, text.slice(start, end))));
  return terms.filter(({ isStop }) => !isStop).map(({ key }) => key);
}
