import { maxBy } from '@tandem/lists';
import { Language } from './language';
import { forEachToken } from './tokens';

/** The code of a collection whose documents are each analysed in the language that they are found to have. */
export const UNDETERMINED = 'und';

const CHARACTERS_PER_GUESS = 300;
/** A few words are too few to tell their language. */
const MIN_CHARACTERS = 40;
const MIN_STOP_WORDS = 4;
const DOMINANT_SHARE = 0.9;

export type Detector = (text: string) => string;

/** The detector's tables take a moment to load, and most collections need them only at their first import. */
export async function loadDetector(): Promise<Detector> {
  const { eld } = await import('eld/small');
  return (text) =>
    (text.length >= MIN_CHARACTERS && eld.detect(text.slice(0, CHARACTERS_PER_GUESS)).language) || UNDETERMINED;
}

/** A list of names or numbers in Latin letters passes for any language. Prose has that language's stop words. */
function isProse(text: string, code: string): boolean {
  if (/[^\P{L}\p{sc=Latin}]{4}/u.test(text)) return true;
  const stops = new Set<string>();
  forEachToken(text, (kind, start, end) => {
    const { key, isStop } = Language.of(code).term(kind, text.slice(start, end));
    if (isStop) stops.add(key);
  });
  return stops.size >= MIN_STOP_WORDS;
}

/** The language of a sample of texts, or `UNDETERMINED` when no one language clearly leads. Short texts are read together. */
export async function detectLanguage(texts: readonly string[]): Promise<string> {
  const passages = [''];
  for (const text of texts) {
    if (passages.at(-1)!.length >= CHARACTERS_PER_GUESS) passages.push('');
    passages[passages.length - 1] += ` ${text.slice(0, CHARACTERS_PER_GUESS)}`;
  }
  const all = passages.map(await loadDetector());
  const sure = all.filter((code, i) => isProse(passages[i], code));
  const guesses = sure.length ? sure : all;
  const shareOf = (code: string): number => guesses.filter((guess) => guess === code).length / guesses.length;
  const leader = maxBy([...new Set(guesses)], shareOf);
  return shareOf(leader) >= DOMINANT_SHARE ? leader : UNDETERMINED;
}
