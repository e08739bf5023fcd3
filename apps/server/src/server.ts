import cookie from '@fastify/cookie';
import { LIMITS, messageOf, type Services, TandemError } from '@tandem/contracts';
import type { Jobs } from '@tandem/jobs';
import { openStore } from '@tandem/store';
import { fastifyTRPCPlugin, type FastifyTRPCPluginOptions } from '@trpc/server/adapters/fastify';
import fastify from 'fastify';
import { Access } from './access';
import { artifactRoutes } from './artifact-routes';
import { Catalog } from './catalog';

import { Reranker } from './reranker';
import { type AppRouter, appRouter } from './routers';
import { SearchLog } from './search-log';
import { credentialsOf, signInRoutes } from './sign-in';

export interface ServerOptions {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** Null lets anyone in. */
  apiKey: string | null;
  /** Loads every collection before listening, so that no first query waits. */
  preload: boolean;
  /** A cross-encoder's Hugging Face id or folder. */
  reranker?: string;
}

export async function startServer(
  services: Services,
  options: ServerOptions,
): Promise<{ url: string; close(): Promise<void> }> {
  const store = await openStore(services);
  const reranker = new Reranker(options.reranker);
  const catalog = new Catalog(store, reranker);
  const access = await Access.open(store, options.apiKey);
  const log = new SearchLog(store);
  let queues: Promise<Jobs> | undefined;
  const jobs = (): Promise<Jobs> =>
    (queues ??= import('@tandem/jobs')
      .then(({ Jobs }) => Jobs.open(services, store.installation))
      .catch((error: unknown) => {
        queues = undefined;
        throw error;
      }));

  const app = fastify({
    bodyLimit: LIMITS.requestBytes,
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 5000 },
  });
  app.register(cookie);
  app.register(signInRoutes(access));
  app.register(artifactRoutes(store.artifacts, access));
  app.register(fastifyTRPCPlugin, {
    prefix: '/trpc',
    trpcOptions: {
      router: appRouter,
      allowMethodOverride: true,
      createContext: async ({ req }) => {
        const credentials = credentialsOf(req);
        await access.identify(...credentials);
        const { languageModel } = services;
        return { store, catalog, access, log, jobs, languageModel, identity: () => access.known(...credentials) };
      },
      onError: ({ path, error: { code, cause } }) => {
        const foreseen = code !== 'INTERNAL_SERVER_ERROR' || cause?.name === 'AbortError';
        if (!foreseen) console.error(`${path} failed:`, cause);
      },
    },
  } satisfies FastifyTRPCPluginOptions<AppRouter>);

  const close = async (): Promise<void> => {
    await app.close();
    await Promise.all([log.close(), access.close(), catalog.close()]);
    await reranker.close();
    await (await queues)?.close();
    await store.close();
  };
  try {
    if (options.preload) await catalog.loadAll();
    return { url: await app.listen({ host: options.host, port: options.port }), close };
  } catch (cause) {
    await close();
    throw new TandemError('PRECONDITION_FAILED', `The server could not start: ${messageOf(cause)}`, { cause });
  }
}
