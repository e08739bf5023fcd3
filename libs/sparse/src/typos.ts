import distance from 'damerau-levenshtein';
import type { Language } from './language';
import type { Dictionary } from './query-terms';

const CORRECTABLE = /^\p{L}[\p{L}\p{M}]{3,29}$/u;
const ANY_EDIT_FROM = 5;
const TWO_EDITS_FROM = 8;

/**
 * The term that a folded word most likely stands for: the nearest by Damerau-Levenshtein distance, then the commonest.
 * A word of 4 letters may have two swapped or one doubled, a longer word any one edit, and a stem of 8 or more two.
 * Numbers and codes are never corrected.
 */
export function correct(word: string, language: Language, dictionary: Dictionary): string | undefined {
  if (!CORRECTABLE.test(word)) return undefined;
  const stem = language.stem(word);
  const reach = stem.length >= TWO_EDITS_FROM ? 2 : 1;
  const found: { term: string; edits: number }[] = [];
  // The index holds stems, and a slip in a word's ending keeps the stemmer from finding it.
  for (let i = 1; i < word.length; i++) {
    const swapped = word.slice(0, i - 1) + word[i] + word[i - 1] + word.slice(i + 1);
    const shortened =
      word.length >= ANY_EDIT_FROM || word[i] === word[i - 1] ? [word.slice(0, i) + word.slice(i + 1)] : [];
    for (const mended of [swapped, ...shortened])
      found.push({ term: language.prefix + language.stem(mended), edits: 1 });
  }
  for (const term of word.length >= ANY_EDIT_FROM ? dictionary.near(language.prefix + stem, reach) : []) {
    const edits = distance(stem, term.slice(language.prefix.length)).steps;
    if (edits <= reach) found.push({ term, edits });
  }
  const dfOf = (term: string): number => dictionary.df(term);
  const live = found.filter(({ term }) => dfOf(term) > 0);
  return live.sort((a, b) => a.edits - b.edits || dfOf(b.term) - dfOf(a.term) || (a.term < b.term ? -1 : 1))[0]?.term;
}
