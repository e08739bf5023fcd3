import { aligned } from '@tandem/contracts';

export interface StoredPostings {
  terms: string[];
  lengths: Uint32Array;
  words: Uint32Array;
}

/** A posting is two 32-bit words: the document's ordinal, then the field's number above the term's frequency. */
export const FIELD_SHIFT = 26;
export const FREQUENCY_MASK = 2 ** FIELD_SHIFT - 1;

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
  private readonly starts: number[] = [];
  private readonly lengths: number[] = [];
  private readonly capacities: number[] = [];
  private words = new Uint32Array(1024);
  private end = 0;

  static load({ terms, lengths, words }: StoredPostings): Postings {
    const postings = new Postings();
    postings.words = new Uint32Array(aligned(words));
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
    const length = this.lengths[number];
    const last = this.starts[number] + length - 2;
    if (length && this.words[last] === ordinal && this.words[last + 1] >>> FIELD_SHIFT === field) {
      this.words[last + 1]++; return;
    }
    if (length === this.capacities[number]) this.relocate(number);
    const at = this.starts[number] + length;
    this.words[at] = ordinal;
    this.words[at + 1] = (field << FIELD_SHIFT) | 1;
    this.lengths[number] += 2;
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
    return this.words.subarray(this.starts[number], this.starts[number] + this.lengths[number]);
  }

  /** A copy without slack, with each ordinal replaced by its entry in `renumbered`, or dropped where that is -1. `numbers` has each term's new number. */
  packed(renumbered: Int32Array): { postings: StoredPostings; numbers: Uint32Array } {
    const numbers = new Uint32Array(this.terms.length);
    const terms: string[] = [];
    const lengths: number[] = [];
    const words = new Uint32Array(this.lengths.reduce((a, b) => a + b, 0));
    let end = 0;
    for (const [number, term] of this.terms.entries()) {
 const first = this.starts[number];
      const start = end;
      for (let i = first, list = this.words, last = first + this.lengths[number]; i < last; i += 2) {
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
    this.numbers.set(term, this.starts.length);
    this.terms.push(term);
    
    this.lengths.push(length);
    this.capacities.push(length);
    return this.starts.push(this.end) - 1;
  }

  private relocate(number: number): void {
    const capacity = Math.max(2, this.capacities[number] * 2);
    if (this.end + capacity > this.words.length) {
      const grown = new Uint32Array(Math.ceil((this.end + capacity) * 1.5));
      grown.set(this.words);
      this.words = grown;
    }
    this.words.copyWithin(this.end, this.starts[number], this.starts[number] + this.lengths[number]);
    this.starts[number] = this.end;
    this.capacities[number] = capacity;
    this.end += capacity;
  }
}
