import { setImmediate as yieldToSignals, setTimeout as sleep } from 'node:timers/promises';
import { TandemError } from '@tandem/contracts';

const SAME_SIGNAL_MS = 500;
const LAST_ACTS_TIMEOUT_MS = 30_000;

/** What is done even when the user will not wait, since it ends processes that would outlive this one. */
export const lastActs = new Set<() => Promise<unknown>>();

let interrupted: Promise<void> | undefined;

async function quit(): Promise<void> {
  await Promise.race([Promise.allSettled([...lastActs].map((act) => act())), sleep(LAST_ACTS_TIMEOUT_MS)]);
  process.exit(1);
}

/**
 * Resolves at the first SIGINT, SIGTERM or SIGHUP since the first call. Asking again later ends the process; one Ctrl-C
 * can arrive twice, from the terminal and from npm. The listeners stay, since libraries re-raise a signal that nobody
 * listens to.
 */
export function interruption(): Promise<void> {
  return (interrupted ??= new Promise((resolve) => {
    let firstMs: number | undefined;
    const onSignal = (): void => {
      if (performance.now() - (firstMs ??= performance.now()) > SAME_SIGNAL_MS) void quit();
      resolve();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal).on('SIGHUP', onSignal);
  }));
}

/** Runs `work` until it ends or the user interrupts it, in which case `undo` runs. After an interruption, it is not begun. */
export async function unlessInterrupted<T>(work: () => Promise<T>, undo?: () => Promise<unknown>): Promise<T> {
  const isOver = interruption().then(() => true);
  const stop = async (): Promise<never> => {
    await undo?.();
    throw new TandemError('CONFLICT', 'Interrupted.');
  };
  return (await Promise.race([isOver, yieldToSignals(false)])) ? stop() : Promise.race([work(), isOver.then(stop)]);
}
