// The package's `tandem/client`. It needs nothing of Node's.
import type { AppRouter } from '@tandem/server';
import {
  createTRPCClient,
  httpBatchStreamLink,
  httpLink,
  httpSubscriptionLink,
  splitLink,
  type TRPCClient,
} from '@trpc/client';
import type { inferRouterInputs, inferRouterOutputs } from '@trpc/server';
import { EventSource } from 'eventsource';

export type { AppRouter };
export type Inputs = inferRouterInputs<AppRouter>;
export type Outputs = inferRouterOutputs<AppRouter>;

export interface ClientOptions {
  /** The server's address, without `/trpc`. */
  url: string;
  apiKey: string;
  /** Sends the calls that answer once. */
  fetch?: typeof fetch;
}

/** A typed client with the right link for each kind of call. */
export function createTandemClient({ url: base, apiKey, fetch: send }: ClientOptions): TRPCClient<AppRouter> {
  const url = `${base.replace(/\/+$/, '')}/trpc`;
  const headers = { authorization: `Bearer ${apiKey}` };
  const calls = splitLink({
    condition: ({ path }) => path === 'files.import',
    true: httpBatchStreamLink({ url, headers }),
    false: httpLink({ url, headers, fetch: send, methodOverride: 'POST' }),
  });
  const subscriptions = httpSubscriptionLink({
    url,
    EventSource,
    eventSourceOptions: { fetch: (from, init) => fetch(from, { ...init, headers: { ...init.headers, ...headers } }) },
  });
  return createTRPCClient<AppRouter>({
    links: [splitLink({ condition: ({ type }) => type === 'subscription', true: subscriptions, false: calls })],
  });
}
