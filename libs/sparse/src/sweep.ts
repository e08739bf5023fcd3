import type { Impacts } from './impacts';

export interface Cursor {
  impacts: Impacts;
  weight: number;
  at: number;
}

/** The sums of this many documents fit in the processor's nearest cache. The first windows are smaller. */
const WINDOW = 2048;
const FIRST_WINDOW = 256;
/** Not `Number.MIN_VALUE`: on a thread that has trained a model, the processor reads denormal numbers as 0. */
const LEAST_SCORE = 1e-300;

const sums = new Float64Array(WINDOW);
const risen = new Int32Array(WINDOW + 1);

/** Adds a term to the window's sums, and lists in `risen` those that it lifts to the floor. Returns their new count. */
function add(cursor: Cursor, start: number, end: number, floor: number, count: number): number {
  const { ordinals, values } = cursor.impacts;
  const { weight } = cursor;
  let { at } = cursor;
  for (; at < ordinals.length && ordinals[at] < end; at++) {
    const slot = (ordinals[at] - start) & (WINDOW - 1);
    const before = sums[slot];
    const after = before + weight * values[at];
    sums[slot] = after;
    if (after >= floor && before < floor) risen[count++] = slot;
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
