import { hash } from 'node:crypto';

const CLOSING = /[\s\p{Terminal_Punctuation}]/u;
const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g;
const WORDS_KEY_CHARACTERS = 16;

function digest(text: string): string {
  return hash('sha256', text).slice(0, WORDS_KEY_CHARACTERS);
}

/** Without case, width, extra spaces or closing punctuation. Every other symbol counts, so C++ is not C#. */
function canonical(text: string): string {
  const spaced = text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').replace(INVISIBLE, '');
  const characters = [...spaced.replace(/^[ ¿¡]+/, '').replace(/ +/g, ' ')];
  return characters.slice(0, characters.findLastIndex((each) => !CLOSING.test(each)) + 1).join('');
}

/**
 * The one definition of "the same query": two texts are one query if their keys are equal. A key is a hash of the
 * query's words, followed by a hash of its whole text if that has symbols too.
 */
export function queryKey(text: string): string {
  const whole = canonical(text);
  const words = (whole.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join(' ');
  return digest(words) + (words === whole ? '' : digest(whole));
}

/**
 * The part of a `queryKey` that queries with the same words share, whatever their symbols. Such queries are too alike
 * to be held out from one another, so they are drawn into one split and one fold.
 */
export function wordsKey(key: string): string {
  return key.slice(0, WORDS_KEY_CHARACTERS);
}
