import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Runs `work` again and again, pausing between turns. Of a row of failures only the first is reported.
 * The returned function stops it, and waits for the turn in hand.
 */
export function repeat(
  pauseMs: number,
  work: () => Promise<void>,
  onError: (error: unknown) => void,
): () => Promise<void> {
  const stop = new AbortController();
  const finished = (async () => {
    let failing = false;
    while (!stop.signal.aborted) {
      try {
        await work();
        failing = false;
      } catch (error) {
        if (!failing) onError(error);
        failing = true;
      }
      await sleep(pauseMs, undefined, { signal: stop.signal }).catch(() => {});
    }
  })();
  return () => {
    stop.abort();
    return finished;
  };
}
