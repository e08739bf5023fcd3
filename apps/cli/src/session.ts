import { TandemError } from '@tandem/contracts';
import { type Client, createClient } from './client';
import { adminKey, runningServer } from './home';
import { startPlatform } from './platform';
import { readSettings } from './settings';

const SAME_SIGNAL_MS = 500;

export interface Session extends Client {
  /** Registers what to undo if the user interrupts. Returns the function that withdraws it. */
  onInterrupt(undo: () => Promise<unknown>): () => void;
}

/**
 * Resolves at the first SIGINT or SIGTERM. Asking again later ends the process at once; one Ctrl-C can arrive twice,
 * from the terminal and from npm. The listeners stay, since libraries re-raise a signal that nobody listens to.
 */
export function interruption(): Promise<void> {
  return new Promise((resolve) => {
    let firstMs: number | undefined;
    const onSignal = (): void => {
      if (performance.now() - (firstMs ??= performance.now()) > SAME_SIGNAL_MS) process.exit(1);
      resolve();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
}

/** Runs `work` until it ends or the user interrupts it. */
export async function interruptible<T>(client: Client, work: (session: Session) => Promise<T>): Promise<T> {
  const undos = new Set<() => Promise<unknown>>();
  const onInterrupt: Session['onInterrupt'] = (undo) => {
    undos.add(undo);
    return () => undos.delete(undo);
  };
  const interrupted = interruption().then(async () => {
    await Promise.allSettled([...undos].map((undo) => undo()));
    throw new TandemError('CONFLICT', 'Interrupted.');
  });
  return Promise.race([work({ ...client, onInterrupt }), interrupted]);
}

/** Uses `TANDEM_URL`, or this home's running server, or else starts the platform for as long as the work takes. */
export async function withSession<T>(needs: { trainer: boolean }, work: (session: Session) => Promise<T>): Promise<T> {
  const apiKey = adminKey();
  const url = readSettings().TANDEM_URL ?? runningServer();
  if (url) return interruptible(createClient(url, apiKey), work);
  const platform = await startPlatform({ server: { host: '127.0.0.1', port: 0, apiKey, preload: false }, ...needs });
  try {
    return await interruptible(createClient(platform.url!, apiKey), work);
  } finally {
    await platform.close();
  }
}
