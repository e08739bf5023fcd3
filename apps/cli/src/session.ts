import { type Client, createClient } from './client';
import { adminKey, runningServer } from './home';
import { unlessInterrupted } from './interruption';
import { startPlatform } from './platform';
import { readSettings } from './settings';

export interface Session extends Client {
  /** Registers what to undo if the user interrupts. Returns the function that withdraws it. */
  onInterrupt(undo: () => Promise<unknown>): () => void;
}

/** Runs `work` until it ends or the user interrupts it. */
export async function interruptible<T>(client: Client, work: (session: Session) => Promise<T>): Promise<T> {
  const undos = new Set<() => Promise<unknown>>();
  const onInterrupt: Session['onInterrupt'] = (undo) => {
    undos.add(undo);
    return () => undos.delete(undo);
  };
  return unlessInterrupted(
    () => work({ ...client, onInterrupt }),
    () => Promise.allSettled([...undos].map((undo) => undo())),
  );
}

/** Uses `TANDEM_URL`, or this home's running server, or else starts the platform for as long as the work takes. */
export async function withSession<T>(needs: { trainer: boolean }, work: (session: Session) => Promise<T>): Promise<T> {
  const apiKey = adminKey();
  const url = readSettings().TANDEM_URL ?? (await runningServer());
  if (url) return interruptible(createClient(url, apiKey), work);
  const platform = await startPlatform({ server: { host: '127.0.0.1', port: 0, apiKey, preload: false }, ...needs });
  try {
    return await interruptible(createClient(platform.url!, apiKey), work);
  } finally {
    await platform.close();
  }
}
