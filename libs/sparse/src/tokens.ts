/**
 * Scripts that are cut into pairs of characters. Most are written without spaces, and no dictionary cuts those alike
 * in a query and a document. Korean and Ethiopic join particles to their words, and have no stemmer.
 */
const PAIRED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Ethiopic}`;

/** What a character can be in a token, as bits. */
const [KNOWN, IN_RUN, IN_WORD, STARTS, DIGIT] = [1, 2, 4, 8, 16];
const ROLES: [RegExp, number][] = [
  [/\d/, STARTS | IN_WORD | DIGIT],
  [new RegExp(String.raw`[[${PAIRED}]&&[\p{L}\p{N}]]`, 'v'), STARTS | IN_RUN],
  [/[\p{L}\p{N}]/u, STARTS | IN_WORD],
  [/\p{M}/u, IN_WORD | IN_RUN],
  [/[\p{Join_Control}\u00ad\u2060]/u, IN_WORD],
];
/** By code point, filled as they are met. Looking one up is many times faster than a Unicode pattern. */
const roles = new Uint8Array(0x110000);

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

function learnRole(point: number): number {
  return (roles[point] = KNOWN | (ROLES.find(([pattern]) => pattern.test(String.fromCodePoint(point)))?.[1] ?? 0));
}

/** The end of the characters from `at` that have `role`, or with `has` false, that lack it. */
function skip(text: string, at: number, role: number, has: boolean): number {
  while (at < text.length) {
    const point = text.codePointAt(at)!;
    if ((((roles[point] || learnRole(point)) & role) !== 0) !== has) break;
    at += point > 0xffff ? 2 : 1;
  }
  return at;
}

/** A point or comma between two digits does not end a word. */
function wordEnd(text: string, start: number): number {
  let end = skip(text, start, IN_WORD, true);
  while (roles[text.charCodeAt(end - 1)] & DIGIT && /^[.,]\d/.test(text.slice(end, end + 2)))
    end = skip(text, end + 1, IN_WORD, true);
  return end;
}

/** Cuts text of any script and language into tokens, as ranges of the original. */
export function forEachToken(text: string, onToken: OnToken): void {
  let codeStart = 0;
  let codeParts = 0;
  let lastEnd = -3;
  for (let start, end = 0; (start = skip(text, end, STARTS, false)) < text.length;) {
    if (roles[text.codePointAt(start)!] & IN_RUN) {
      end = skip(text, start, IN_RUN, true);
      cutIntoPairs(text.slice(start, end), start, onToken);
      continue;
    }
    end = wordEnd(text, start);
    onToken('word', start, end);
    if (start - lastEnd > 2 || text[lastEnd] === ' ' || !CODE_JOINER.test(text.slice(lastEnd, start))) {
      codeStart = start;
      codeParts = 0;
    }
    if (++codeParts > 1 && codeParts <= MAX_CODE_PARTS && /\d/.test(text.slice(codeStart, end)))
      onToken('code', codeStart, end);
    lastEnd = end;
  }
}

const PIECE_CHARACTERS = 16_000;
/** Characters that no token, pair or code spans. */
const BREAK = /[\s\u3001\u3002\uff0c]/;

/**
 * A long text in pieces, so that it can be read in turns. They have the same tokens as the whole, unless a piece's length
 * of it has no break.
 */
export function* piecesOf(text: string): Generator<{ piece: string; offset: number }> {
  for (let offset = 0, end; offset < text.length; offset = end) {
    const least = offset + PIECE_CHARACTERS;
    const toBreak = text.slice(least, least + PIECE_CHARACTERS).search(BREAK);
    end = least + (toBreak < 0 ? PIECE_CHARACTERS : toBreak);
    yield { piece: text.slice(offset, end), offset };
  }
}
