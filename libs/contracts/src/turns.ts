import { setImmediate as yieldToRequests } from 'node:timers/promises';

/** Long work holds up the searches for no longer than this at a time. */
const TURN_MS = 3;
const ITEMS_PER_LOOK = 8;

export async function inTurns<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let [endMs, count] = [performance.now() + TURN_MS, 0];
  for (const item of items) {
    work(item);
    if (++count % ITEMS_PER_LOOK || performance.now() < endMs) continue;
    await yieldToRequests();
    endMs = performance.now() + TURN_MS;
  }
}
