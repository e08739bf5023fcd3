/**
 * Scripts that are cut into pairs of characters. Most are written without spaces, and no dictionary cuts those alike
 * in a query and a document. Korean and Ethiopic join particles to their words, and have no stemmer.
 */
const PAIRED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Ethiopic}`;
const LETTER = String.raw`[[\p{L}\p{N}]--[${PAIRED}]]`;
const INSIDE_WORD = String.raw`[${LETTER}\p{M}\p{Join_Control}\u00ad\u2060]`;
const TOKEN = new RegExp(
  String.raw`([[${PAIRED}]&&[\p{L}\p{N}]][[[${PAIRED}]&&[\p{L}\p{N}]]\p{M}]*)|${LETTER}${INSIDE_WORD}*(?:(?<=\d)[.,]\d${INSIDE_WORD}*)*`,
  'gv',
);
/** One character, however it is composed. */
const CHARACTER = /[\u1100-\u115f][\u1160-\u11ff]+|.[\p{M}\uff9e\uff9f]*/gu;
const IDEOGRAPH = /^\p{sc=Han}/u;
const CODE_JOINER = /^([-_./:(\u2010-\u2013]|\)\()$/;
const MAX_CODE_PARTS = 6;

/** A `code` spans words that are also tokens of their own, such as `ERR-4012` or `3.2.1(b)`. */
export type TokenKind = 'word' | 'characters' | 'code';
export type OnToken = (kind: TokenKind, start: number, end: number) => void;

function cutIntoPairs(run: string, offset: number, onToken: OnToken): void {
  let previous: number | undefined;
  for (const { 0: character, index } of run.matchAll(CHARACTER)) {
    const end = offset + index + character.length;
    if (previous !== undefined) onToken('characters', previous, end);
    previous = offset + index;
    if (character.length === run.length || IDEOGRAPH.test(character)) onToken('characters', previous, end);
  }
}

/** Cuts text of any script and language into tokens, as ranges of the original. */
export function forEachToken(text: string, onToken: OnToken): void {
  let [codeStart, codeParts, lastEnd] = [0, 0, -Infinity];
  for (const { 0: token, 1: run, index: start } of text.matchAll(TOKEN)) {
    if (run) {
      cutIntoPairs(run, start, onToken);
      continue;
    }
    const end = start + token.length;
    onToken('word', start, end);
    const isJoined = start - lastEnd <= 2 && text[lastEnd] !== ' ' && CODE_JOINER.test(text.slice(lastEnd, start));
    if (!isJoined) [codeStart, codeParts] = [start, 0];
    if (++codeParts > 1 && codeParts <= MAX_CODE_PARTS && /\d/.test(text.slice(codeStart, end)))
      onToken('code', codeStart, end);
    lastEnd = end;
  }
}
