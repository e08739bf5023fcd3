import { setImmediate as nextLoop, setTimeout as sleep } from 'node:timers/promises';

/** Long work holds up the searches for about this long at a time. */
const TURN_MS = 3;
/** Some steps cannot be cut short. After one, the requests that piled up get a share of its time to themselves. */
const REST = { afterMs: 50, share: 0.2, mostMs: 100 };

/** The work that waits for a turn. One has its turn, and then the requests are read, however many are waiting. */
const waiting: (() => void)[] = [];
let turnEndMs = 0;
let isGivingTurns = false;

async function giveTurns(): Promise<void> {
  isGivingTurns = true;
  await nextLoop();
  while (waiting.length) {
    turnEndMs = performance.now() + TURN_MS;
    waiting.shift()!();
    await nextLoop();
    const overMs = performance.now() - turnEndMs;
    if (overMs > REST.afterMs) await sleep(Math.min(REST.share * overMs, REST.mostMs));
  }
  isGivingTurns = false;
}

/** Long work awaits this between its steps. Once its turn is over, requests and other long work go first. */
export function pause(): Promise<void> | undefined {
  if (performance.now() < turnEndMs) return undefined;
  if (!isGivingTurns) void giveTurns();
  return new Promise((resolve) => waiting.push(resolve));
}

/** Work that ends within one turn never waits. */
export async function inTurns<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let endMs = performance.now() + TURN_MS;
  let isOver = false;
  for (const item of items) {
    if (isOver) {
      await pause();
      endMs = turnEndMs;
    }
    work(item);
    isOver = performance.now() >= endMs;
  }
}

export async function mapInTurns<T, U>(items: readonly T[], work: (item: T, index: number) => U): Promise<U[]> {
  const results: U[] = [];
  await inTurns(items, (item) => results.push(work(item, results.length)));
  return results;
}

/** From 0 to `length` in steps, for work whose items are too small to be timed one by one. */
export function* rangesOf(length: number, step: number): Generator<[start: number, end: number]> {
  for (let start = 0; start < length; start += step) yield [start, Math.min(length, start + step)];
}
