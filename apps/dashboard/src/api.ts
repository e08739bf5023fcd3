import type { Caller } from '@tandem/contracts';
import type { AppRouter } from '@tandem/server';
import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { createTRPCClient, httpBatchStreamLink, httpLink, splitLink, TRPCClientError } from '@trpc/client';
import type { inferRouterInputs, inferRouterOutputs } from '@trpc/server';
import { createTRPCOptionsProxy } from '@trpc/tanstack-react-query';

export type Inputs = inferRouterInputs<AppRouter>;
export type Outputs = inferRouterOutputs<AppRouter>;

/** The server honours the session's cookie only beside this header, which no other site can send. */
const headers = { 'x-tandem-dashboard': '1' };
export const SESSION_KEY = ['session'];

/** The server's code for a failed call, such as `CONFLICT`. */
export function codeOf(error: Error): string | undefined {
  return error instanceof TRPCClientError ? (error.data as { code?: string } | undefined)?.code : undefined;
}

/** A refusal may mean that the session has ended, or that another tab has signed in with another key. */
function onError(error: Error): void {
  if (['UNAUTHORIZED', 'FORBIDDEN'].includes(codeOf(error) ?? ''))
    void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({
    onError,
    // A write may change whatever is on the screen, unless it says that it keeps its own view up to date.
    onSuccess: (_data, _input, _result, { meta }) => void (meta?.isLocal ?? queryClient.invalidateQueries()),
  }),
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

const link = { url: '/trpc', headers, methodOverride: 'POST' } as const;

export const client = createTRPCClient<AppRouter>({
  links: [
    splitLink({
      condition: ({ path }) => path === 'files.import',
      true: httpBatchStreamLink(link),
      false: httpLink(link),
    }),
  ],
});

export const trpc = createTRPCOptionsProxy<AppRouter>({ client, queryClient });

async function request<T>(method: string, path: string, type?: string, body?: BodyInit): Promise<T> {
  const response = await fetch(path, { method, body, headers: { ...headers, ...(type && { 'content-type': type }) } });
  const answer = (await response.json()) as T & { message?: string; error?: string };
  if (!response.ok || answer.error) throw new Error(answer.message ?? answer.error);
  return answer;
}

export const session = {
  read: () => request<{ caller: Caller | null }>('GET', '/session'),
  start: (kind: 'key' | 'link', secret: string) =>
    request('POST', '/session', 'application/json', JSON.stringify({ kind, secret })),
  end: () => request('DELETE', '/session'),
};

export async function upload(file: File): Promise<{ name: string; key: string }> {
  const { key } = await request<{ key: string }>('POST', '/artifacts', 'application/octet-stream', file);
  return { name: file.name, key };
}
