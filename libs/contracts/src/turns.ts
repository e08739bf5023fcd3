/** Long work holds up the searches for about this long at a time. */
const TURN_MS = 3;

/** The work that waits for a turn. One has its turn, and then the requests are read, however many are waiting. */
const waiting: (() => void)[] = [];
let turnEndMs = 0;

function giveTurn(): void {
  turnEndMs = performance.now() + TURN_MS;
  waiting.shift()!();
  if (waiting.length) setImmediate(giveTurn);
}

/** Long work awaits this between its steps. Once its turn is over, requests and other long work go first. */
export function pause(): Promise<void> | undefined {
  if (performance.now() < turnEndMs) return undefined;
  return new Promise((resolve) => {
    if (waiting.push(resolve) === 1) setImmediate(giveTurn);
  });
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
