import { randomInt } from 'node:crypto';
import type { TokenKind } from './tokens';

const FIRST_SLOTS = 1024;
/** A table that outgrows this starts over. */
const MAX_SLOTS = 2 ** 22;
/** A slot is the two halves of a hash, and the value plus 1. */
const SLOT = 3;
const SEEDS = [randomInt(2 ** 31), randomInt(2 ** 31)];

/**
 * Remembers a number for each token, by a seeded 64-bit hash of its characters. Indexing looks up every token, and this
 * takes one read of memory where a Map takes a new string and four.
 */
export class TokenTable {
  private slots = new Int32Array(SLOT * FIRST_SLOTS);
  private count = 0;

  constructor(private readonly numberOf: (token: string, kind: TokenKind) => number) {}

  get(text: string, start: number, end: number, kind: TokenKind): number {
    let low = SEEDS[0];
    let high = SEEDS[1];
    for (let i = start; i < end; i++) {
      const unit = text.charCodeAt(i);
      low = Math.imul(low ^ unit, 0x9e3779b1);
      low ^= low >>> 15;
      high = Math.imul(high + unit, 0x85ebca6b);
      high ^= high >>> 13;
    }
    const known = this.slots[this.find(low, high) + 2];
    if (known) return known - 1;
    if (2 * SLOT * ++this.count > this.slots.length) this.grow();
    const number = this.numberOf(text.slice(start, end), kind);
    this.put(low, high, number + 1);
    return number;
  }

  private find(low: number, high: number): number {
    const { slots } = this;
    let at = SLOT * (low & (slots.length / SLOT - 1));
    while (slots[at + 2] !== 0 && (slots[at] !== low || slots[at + 1] !== high))
      at = at + SLOT < slots.length ? at + SLOT : 0;
    return at;
  }

  private put(low: number, high: number, value: number): void {
    const at = this.find(low, high);
    this.slots[at] = low;
    this.slots[at + 1] = high;
    this.slots[at + 2] = value;
  }

  private grow(): void {
    const old = this.slots;
    const isFull = old.length === SLOT * MAX_SLOTS;
    this.slots = new Int32Array(isFull ? old.length : 2 * old.length);
    if (isFull) this.count = 1;
    else for (let at = 0; at < old.length; at += SLOT) if (old[at + 2]) this.put(old[at], old[at + 1], old[at + 2]);
  }
}
