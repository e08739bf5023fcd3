import { maxBy } from '@tandem/contracts';

const CHARACTERS_PER_GUESS = 300;
const DOMINANT_SHARE = 0.8;

/**
 * The language of a sample of texts, or `und` when no one language clearly leads. Short texts are read together,
 * because a few words are not enough to tell.
 */
export async function detectLanguage(texts: readonly string[]): Promise<string> {
  // The detector's tables take a moment to load, and only a first import needs them.
  const { eld } = await import('eld/small');
  const passages = [''];
  for (const text of texts) {
    if (passages.at(-1)!.length >= CHARACTERS_PER_GUESS) passages.push('');
    passages[passages.length - 1] += ` ${text.slice(0, CHARACTERS_PER_GUESS)}`;
  }
  const guesses = passages.map((passage) => eld.detect(passage).language);
  const shareOf = (code: string): number => guesses.filter((guess) => guess === code).length / guesses.length;
  const leader = maxBy([...new Set(guesses)], shareOf);
  return (shareOf(leader) >= DOMINANT_SHARE && leader) || 'und';
}
