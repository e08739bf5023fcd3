import { hash } from 'node:crypto';

const CLOSING = /[\s\p{Terminal_Punctuation}]/u;
const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g;
const WORDS_KEY_CHARACTERS = 16;

function digest(text: string): string {
  return hash('sha256', text).slice(0, WORDS_KEY_CHARACTERS);
}

/** Without extra spaces, invisible marks or closing punctuation. Every other symbol counts, so C++ is not C#. */
function canonical(text: string): string {
  const spaced = text.replace(/\s+/g, ' ').replace(INVISIBLE, '');
  const characters = [...spaced.replace(/^[ ¿¡]+/, '').replace(/ +/g, ' ')];
  return characters.slice(0, characters.findLastIndex((each) => !CLOSING.test(each)) + 1).join('');
}

/**
 * The one definition of "the same query": two texts are one query if their keys are equal. A key is a hash of the
 * query's words, followed by a hash of its whole text if that has symbols too.
 */
export function queryKey(text: string): string {
  const folded = text.normalize('NFKC').toLowerCase();
  const whole = canonical(folded);
  const words = (folded.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join(' ');
  return digest(words) + (words === whole ? '' : digest(whole));
}

/**
 * The part of a `queryKey` that queries with the same words share, whatever their symbols. Such queries are too alike
 * to be held out from one another, so they are drawn into one split and one fold. Stored releases hold these keys,
 * so they must never change.
 */
export function wordsKey(key: string): string {
  return key.slice(0, WORDS_KEY_CHARACTERS);
}

/** The id of a query that comes without one. A write takes it to mean whichever stored query has the same key. */
export function idForQuery(text: string): string {
  return `q-${queryKey(text)}`;
}

/** The id of a document that a table gives only as text. Some stored queries have such an id too. */
export function idOfText(text: string): string {
  return digest(text.normalize('NFKC').trim().replace(/\s+/g, ' '));
}
