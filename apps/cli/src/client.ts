import { TandemError } from '@tandem/contracts';
import patientFetch, { type RequestInit, type Response } from 'node-fetch';

import { createTandemClient } from './api';

export interface Client {
  api: ReturnType<typeof createTandemClient>;
  upload: (bytes: Uint8Array) => Promise<string>;
  download: (key: string) => Promise<Uint8Array>;
}

export function createClient(serverUrl: string, apiKey: string): Client {
  const base = serverUrl.replace(/\/+$/, '');

  // Committing a large import or evaluating a large split can take longer than the built-in fetch would wait.
  const send = (url: string, init: RequestInit = {}): Promise<Response> =>
    patientFetch(url, init).catch((error: Error) => {
      if (error.name === 'AbortError') throw error;
      const reason = error.message.replace(/^.*reason: /, '') || (error as NodeJS.ErrnoException).code;
      throw new TandemError('PRECONDITION_FAILED', `Could not reach the server at ${base} (${reason}).`);
    });
  const transfer = async (path: string, init: RequestInit = {}): Promise<Response> => {
    const response = await send(base + path, {
      ...init,
      headers: { ...(init.headers as object), authorization: `Bearer ${apiKey}` },
    });
    if (response.ok) return response;
    throw new TandemError('BAD_REQUEST', ((await response.json()) as { message: string }).message);
  };
  return {
    api: createTandemClient({ url: base, apiKey, fetch: send as never }),
    upload: async (bytes) => {
      const response = await transfer('/artifacts', {
        method: 'POST',
        body: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength),
        headers: { 'content-type': 'application/octet-stream' },
      });
      return ((await response.json()) as { key: string }).key;
    },
    download: async (key) => new Uint8Array(await (await transfer(`/artifacts/${key}`)).arrayBuffer()),
  };
}

const RECONNECT_TIMEOUT_MS = 60_000;

interface Handlers<T> {
  onData(value: T): void;
  onError(error: Error): void;
  onComplete(): void;
  onConnectionStateChange(state: { state: string }): void;
}

/** Follows a subscription to its end, and returns its last value. It outlasts a server's restart, but not its absence. */
export function follow<T>(
  subscribe: (handlers: Handlers<T>) => { unsubscribe(): void },
  onData: (value: T) => void,
): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  return new Promise<T | undefined>((resolve, reject) => {
    let last: T | undefined;
    const subscription = subscribe({
      onData: (value) => onData((last = value)),
      onError: reject,
      onComplete: () => resolve(last),
      onConnectionStateChange: ({ state }) => {
        if (state !== 'connecting') {
          clearTimeout(timer);
          timer = undefined;
          return;
        }
        timer ??= setTimeout(() => {
          reject(
            new TandemError(
              'PRECONDITION_FAILED',
              'Lost the connection to the server. The work goes on when it is back.',
            ),
          );
          subscription.unsubscribe();
        }, RECONNECT_TIMEOUT_MS);
      },
    });
  }).finally(() => clearTimeout(timer));
}

/** The pages of a list procedure. */
export async function* pages<T>(
  list: (page: { cursor?: string; limit: number }) => Promise<{ items: T[]; nextCursor?: string }>,
): AsyncGenerator<T[]> {
  let cursor: string | undefined;
  do {
    const page = await list({ cursor, limit: 1000 });
    yield page.items;
    cursor = page.nextCursor;
  } while (cursor !== undefined);
}
