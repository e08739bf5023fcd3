// How OpenSearch is reached: how long a request may take, when it is sent again, and what a failure says.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, errors } from '@opensearch-project/opensearch';
import { messageOf, TandemError } from '@tandem/contracts';
import pRetry from 'p-retry';

/** The first with `combined_fields`. */
const OLDEST = { major: 3, minor: 2 };
const TIMEOUT_MS = 30_000;
/** Options for requests that index or delete in bulk, and for one that any working node answers at once. */
export const SLOW = { requestTimeout: 120_000 };
const QUICK = { requestTimeout: 3000 };
/** For what is turned away with 429. */
export const RETRIES = { count: 4, pauseMs: 500, longestPauseMs: 30_000 };
export const BUSY = 'it is too busy, and kept answering 429. Try again later, or give the cluster more room.';

/** The client itself tries the next node after a timeout, a lost connection, or 502 to 504. */
export function connect(urls: string): Client {
  return new Client({ nodes: urls.split(',').map((url) => url.trim()), requestTimeout: TIMEOUT_MS, maxRetries: 2 });
}

function statusOf(error: unknown): number | undefined {
  return error instanceof errors.ResponseError ? error.statusCode : undefined;
}

function explain(cause: unknown): string {
  const status = statusOf(cause);
  if (status === 429) return BUSY;
  if (status === 401 || status === 403)
    return `it answered ${status}. Check the user and password in OPENSEARCH_URL, and that user's rights to tandem-* indexes.`;
  if (cause instanceof errors.TimeoutError || cause instanceof errors.ConnectionError || (status ?? 0) >= 502)
    return `${messageOf(cause)}${status ? ` (${status})` : ''}. Check that the nodes in OPENSEARCH_URL are up and can be reached.`;
  return messageOf(cause);
}

export function failure(cause: unknown): TandemError {
  return new TandemError('BAD_GATEWAY', `OpenSearch failed: ${explain(cause)}`, { cause });
}

/** Retry-After is a number of seconds, or a date. */
function askedPauseMs({ headers }: errors.ResponseError): number {
  const value = String(headers?.['retry-after']);
  return Math.max(0, 1000 * Number(value) || Date.parse(value) - Date.now() || 0);
}

/** Makes a request, and returns its body. The client never repeats a whole request after a 429, so that is done here. */
export async function ask<T>(request: () => Promise<{ body: unknown }>): Promise<T> {
  const { body } = await pRetry(request, {
    retries: RETRIES.count,
    minTimeout: RETRIES.pauseMs / 2,
    async shouldRetry({ error }) {
      if (statusOf(error) !== 429) return false;
      const pauseMs = askedPauseMs(error as errors.ResponseError);
      return pauseMs <= RETRIES.longestPauseMs && sleep(pauseMs, true);
    },
  }).catch((cause: unknown) => Promise.reject(failure(cause)));
  return body as T;
}

/** A user who may not monitor the cluster is not told its version, and is let through. */
export async function requireVersion(client: Client): Promise<void> {
  const { version, status } = await ask<{ version?: { number: string; distribution?: string }; status?: number }>(() =>
    client.info({}, { ...QUICK, ignore: [403] }),
  );
  const [major, minor] = version?.number.split('.').map(Number) ?? [];
  const isOpenSearch = version?.distribution === 'opensearch';
  if (status === 403 || (isOpenSearch && (major - OLDEST.major || minor - OLDEST.minor) >= 0)) return;
  const found = isOpenSearch ? `is version ${version.number}` : 'names something else';
  const message = `Tandem needs OpenSearch ${OLDEST.major}.${OLDEST.minor} or later, and OPENSEARCH_URL ${found}. Upgrade it, or unset the variable to keep the indexes in memory.`;
  throw new TandemError('PRECONDITION_FAILED', message);
}
