import { aligned } from '@tandem/binary';
import { loaded, withRoom } from './with-room';

export interface StoredPostings {
  terms: string[];
  lengths: Uint32Array;
  words: Uint32Array;
}

/** A posting is two 32-bit words: the document's ordinal, then the field's number above the term's frequency. */
export const FIELD_SHIFT = 26;
export const FREQUENCY_MASK = 2 ** FIELD_SHIFT - 1;

/** What is kept of each list, side by side so that one read of memory brings it all. `LAST` is its last ordinal plus 1. */
const [START, LENGTH, CAPACITY, LAST, HEAD] = [0, 1, 2, 3, 4];

/** Which letters a term has, hashed to 31 bits. One edit changes at most two of them. */
function letterMask(term: string): number {
  let mask = 0;
  for (let i = term.indexOf(' ') + 1; i < term.length; i++) mask |= 1 << (term.charCodeAt(i) % 31);
  return mask;
}

function bitCount(bits: number): number {
  let count = 0;
  for (; bits && count < 5; bits &= bits - 1) count++;
  return count;
}

/**
 * Every term's postings, in one typed array. A list that outgrows its place moves to the end with twice the room,
 * so appending is cheap, a list is always contiguous, and there is no object for each term.
 */
export class Postings {
  /** Each term by its number. */
  readonly terms: string[] = [];
  /** Each term's `letterMask`, as far as a typo has needed them. */
  private readonly masks: number[] = [];
  private readonly numbers = new Map<string, number>();
  private heads = new Uint32Array(HEAD * 256);
  private words = new Uint32Array(1024);
  private end = 0;

  static load({ terms, lengths, words }: StoredPostings): Postings {
    const postings = new Postings();
    postings.words = loaded(words);
    new Uint32Array(aligned(lengths)).forEach((length, i) => {
      postings.register(terms[i], length);
      postings.end += length;
    });
    return postings;
  }

  /** The term's number, which a new term is given. */
  add(term: string): number {
    return this.numbers.get(term) ?? this.register(term, 0);
  }

  /** Counts one occurrence. Documents, and the fields of each, must come in order. */
  count(number: number, ordinal: number, field: number): void {
    const { heads } = this;
    const head = HEAD * number;
    const length = heads[head + LENGTH];
    const last = heads[head + START] + length - 1;
    if (heads[head + LAST] === ordinal + 1 && this.words[last] >>> FIELD_SHIFT === field) {
      this.words[last]++;
      return;
    }
    if (length === heads[head + CAPACITY]) this.relocate(head);
    const at = heads[head + START] + length;
    this.words[at] = ordinal;
    this.words[at + 1] = (field << FIELD_SHIFT) | 1;
    heads[head + LENGTH] = length + 2;
    heads[head + LAST] = ordinal + 1;
  }

  /** The terms of the same language whose length and letters would allow them to be within `edits` of this one. */
  near(term: string, edits: number): string[] {
    const { terms, masks } = this;
    while (masks.length < terms.length) masks.push(letterMask(terms[masks.length]));
    const [mask, prefix] = [letterMask(term), term.slice(0, term.indexOf(' ') + 1)];
    const found: string[] = [];
    for (let i = 0; i < masks.length; i++) {
      if (bitCount(masks[i] ^ mask) > 2 * edits) continue;
      if (Math.abs(terms[i].length - term.length) <= edits && terms[i].startsWith(prefix)) found.push(terms[i]);
    }
    return found;
  }

  numberOf(term: string): number | undefined {
    return this.numbers.get(term);
  }

  /** Valid until the next write. */
  of(term: string): Uint32Array | undefined {
    const number = this.numbers.get(term);
    if (number === undefined) return undefined;
    const start = this.heads[HEAD * number + START];
    return this.words.subarray(start, start + this.heads[HEAD * number + LENGTH]);
  }

  /** A copy without slack, with each ordinal replaced by its entry in `renumbered`, or dropped where that is -1. `numbers` has each term's new number. */
  packed(renumbered: Int32Array): { postings: StoredPostings; numbers: Uint32Array } {
    const numbers = new Uint32Array(this.terms.length);
    const terms: string[] = [];
    const lengths: number[] = [];
    const words = new Uint32Array(this.end);
    let end = 0;
    for (const [number, term] of this.terms.entries()) {
      const first = this.heads[HEAD * number + START];
      const start = end;
      for (let i = first, list = this.words, last = first + this.heads[HEAD * number + LENGTH]; i < last; i += 2) {
        if (renumbered[list[i]] < 0) continue;
        words[end++] = renumbered[list[i]];
        words[end++] = list[i + 1];
      }
      if (end === start) continue;
      numbers[number] = terms.push(term) - 1;
      lengths.push(end - start);
    }
    return { postings: { terms, lengths: Uint32Array.from(lengths), words: words.subarray(0, end) }, numbers };
  }

  private register(term: string, length: number): number {
    const number = this.terms.push(term) - 1;
    this.numbers.set(term, number);
    const heads = (this.heads = withRoom(this.heads, HEAD * this.terms.length));
    heads[HEAD * number + START] = this.end;
    heads[HEAD * number + LENGTH] = heads[HEAD * number + CAPACITY] = length;
    return number;
  }

  private relocate(head: number): void {
    const { heads } = this;
    const capacity = Math.max(2, heads[head + CAPACITY] * 2);
    this.words = withRoom(this.words, this.end + capacity);
    this.words.copyWithin(this.end, heads[head + START], heads[head + START] + heads[head + LENGTH]);
    heads[head + START] = this.end;
    heads[head + CAPACITY] = capacity;
    this.end += capacity;
  }
}
