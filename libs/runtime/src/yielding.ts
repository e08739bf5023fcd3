import { setImmediate as nextLoop, setTimeout as sleep } from 'node:timers/promises';

/** A time slice: long work holds up the searches for about this long at a time. */
const SLICE_MS = 3;
/** Some steps cannot be cut short. After one, the requests that piled up get a share of its time to themselves. */
const REST = { afterMs: 50, share: 0.2, mostMs: 100 };

/** The work that is paused. One piece of it runs for a slice, and then the event loop reads requests. */
const waiting: (() => void)[] = [];
let sliceEndMs = 0;
let isScheduling = false;

async function schedule(): Promise<void> {
  isScheduling = true;
  await nextLoop();
  while (waiting.length) {
    sliceEndMs = performance.now() + SLICE_MS;
    waiting.shift()!();
    await nextLoop();
    const overMs = performance.now() - sliceEndMs;
    if (overMs > REST.afterMs) await sleep(Math.min(REST.share * overMs, REST.mostMs));
  }
  isScheduling = false;
}

/** Long work awaits this between its steps. Once its time slice is over, requests and other long work go first. */
export function pause(): Promise<void> | undefined {
  if (performance.now() < sliceEndMs) return undefined;
  if (!isScheduling) void schedule();
  return new Promise((resolve) => waiting.push(resolve));
}

/** `forEach` that pauses whenever its time slice is over. Work that ends within one slice never waits. */
export async function forEachYielding<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let endMs = performance.now() + SLICE_MS;
  let isOver = false;
  for (const item of items) {
    if (isOver) {
      await pause();
      endMs = sliceEndMs;
    }
    work(item);
    isOver = performance.now() >= endMs;
  }
}

export async function mapYielding<T, U>(items: readonly T[], work: (item: T, index: number) => U): Promise<U[]> {
  const results: U[] = [];
  await forEachYielding(items, (item) => results.push(work(item, results.length)));
  return results;
}

/** From 0 to `length` in steps, for work whose items are too small to be timed one by one. */
export function* rangesOf(length: number, step: number): Generator<[start: number, end: number]> {
  for (let start = 0; start < length; start += step) yield [start, Math.min(length, start + step)];
}
