import type { Impacts } from './impacts';

export interface Cursor {
  impacts: Impacts;
  weight: number;
  at: number;
}

/** The sums of this many documents fit in the processor's nearest cache. The first windows are smaller. */
const WINDOW = 4096;
const FIRST_WINDOW = 256;
/** Not `Number.MIN_VALUE`: on a thread that has trained a model, the processor reads denormal numbers as 0. */
const LEAST_SCORE = 1e-300;

const WORK = { sums: new Float64Array(WINDOW), risen: new Int32Array(WINDOW) };

/** Adds a term to the window's sums, and lists in `risen` those that it lifts to the floor. Returns their new count. */
function add(cursor: Cursor, start: number, end: number, floor: number, count: number): number {
  const { sums, risen } = WORK;
  const { ordinals, values } = cursor.impacts;
  const { weight } = cursor;
  let at = cursor.at | 0;
  const { length } = ordinals;
  // Four reads before any write run three times as fast, since a read may have to wait for the write before it.
  for (; at + 3 < length && ordinals[at + 3] < end; at += 4) {
    const a = (ordinals[at] - start) | 0;
    const b = (ordinals[at + 1] - start) | 0;
    const c = (ordinals[at + 2] - start) | 0;
    const d = (ordinals[at + 3] - start) | 0;
    const sumA = sums[a] + weight * values[at];
    const sumB = sums[b] + weight * values[at + 1];
    const sumC = sums[c] + weight * values[at + 2];
    const sumD = sums[d] + weight * values[at + 3];
    if (sumA >= floor && sums[a] < floor) risen[count++] = a;
    if (sumB >= floor && sums[b] < floor) risen[count++] = b;
    if (sumC >= floor && sums[c] < floor) risen[count++] = c;
    if (sumD >= floor && sums[d] < floor) risen[count++] = d;
    sums[a] = sumA;
    sums[b] = sumB;
    sums[c] = sumC;
    sums[d] = sumD;
  }
  for (; at < length && ordinals[at] < end; at++) {
    const slot = (ordinals[at] - start) | 0;
    const before = sums[slot];
    if ((sums[slot] = before + weight * values[at]) >= floor && before < floor) risen[count++] = slot;
  }
  cursor.at = at;
  return count;
}

/**
 * Adds up impacts, a window of documents at a time, and offers each document whose score reaches the floor. `offer`
 * returns the floor from then on. No pass is made over the documents that stay under it.
 */
export function sweep(
  cursors: readonly Cursor[],
  ids: readonly string[],
  offer: (id: string, score: number) => number,
): void {
  const { sums, risen } = WORK;
  let floor = LEAST_SCORE;
  for (let start = 0, end; start < ids.length; start = end) {
    end = start + Math.min(WINDOW, start + FIRST_WINDOW);
    sums.fill(0);
    let count = 0;
    for (const cursor of cursors) count = add(cursor, start, end, floor, count);
    for (let i = 0; i < count; i++) {
      const score = sums[risen[i]];
      if (score >= floor) floor = Math.max(floor, offer(ids[start + risen[i]], score));
    }
  }
}
