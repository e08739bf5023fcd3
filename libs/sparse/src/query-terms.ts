import { idf } from './bm25';
import { fold, type Language, type Term } from './language';
import { forEachToken, type TokenKind } from './tokens';
import { correct } from './typos';

/** A guess counts for less than a word that was typed. */
const CORRECTION_WEIGHT = 0.7;
/** Each correction scans the dictionary, so a query of nonsense must not ask for many. */
const MAX_CORRECTIONS = 8;

/** What a collection's live documents hold. */
export interface Dictionary {
  documents: number;
  languages: Language[];
  df(key: string): number;
  /** At least every key of the same language that is within `edits` of this one. */
  near(key: string, edits: number): string[];
}

/** One word of a query, as the documents of one language hold it. */
export interface QueryTerm {
  word: string;
  key: string;
  /** The key without its language. */
  term: string;
  weight: number;
  isCorrection: boolean;
  /** Its place among the query's words. A code has none. */
  position?: number;
}

/**
 * Analyses the query once for each language in the dictionary. A word's idf counts its documents in all of them, so that
 * it does not look rare in a language that few documents have. Stop words count only in a query of nothing else.
 */
export function queryTerms(query: string, dictionary: Dictionary, { typos }: { typos: boolean }): QueryTerm[] {
  const { languages } = dictionary;
  const tokens: { kind: TokenKind; word: string; forms: Term[] }[] = [];
  forEachToken(query, (kind, start, end) => {
    const word = query.slice(start, end);
    tokens.push({ kind, word, forms: languages.map((language) => language.term(kind, word)) });
  });
  const keepsStops = languages.map((_, i) => tokens.every(({ forms }) => forms[i].isStop));
  const terms: QueryTerm[] = [];
  let [corrections, places] = [0, 0];
  for (const { kind, word, forms } of tokens) {
    if (forms.every(({ isStop }, i) => isStop && !keepsStops[i])) continue;
    const position = kind === 'code' ? undefined : places++;
    const isCorrection =
      typos &&
      kind === 'word' &&
      forms.every(({ key, isStop }) => !isStop && dictionary.df(key) === 0) &&
      corrections++ < MAX_CORRECTIONS;
    const keys = forms.map(({ key }, i) => (isCorrection && correct(fold(word), languages[i], dictionary)) || key);
    const dfs = keys.map((key) => dictionary.df(key));
    const df = dfs.reduce((total, each) => total + each);
    const weight = idf(dictionary.documents, df) * (isCorrection ? CORRECTION_WEIGHT : 1);
    keys.forEach((key, i) => {
      if (dfs[i] > 0 && (!forms[i].isStop || keepsStops[i]))
        terms.push({ word, key, term: key.slice(languages[i].prefix.length), weight, isCorrection, position });
    });
  }
  return terms;
}
