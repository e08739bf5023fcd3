import { createHash, timingSafeEqual } from 'node:crypto';
import { LIMITS, messageOf, type Services, TandemError } from '@tandem/contracts';
import type { Jobs } from '@tandem/jobs';
import { openStore } from '@tandem/store';
import { fastifyTRPCPlugin, type FastifyTRPCPluginOptions } from '@trpc/server/adapters/fastify';
import fastify, { type FastifyRequest } from 'fastify';
import { artifactRoutes } from './artifact-routes';
import { Catalog } from './catalog';
import type { LanguageModel } from './language-model';
import { Reranker } from './reranker';
import { type AppRouter, appRouter } from './routers';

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
  languageModel?: LanguageModel;
}

function keyChecker(apiKey: string | null): (request: FastifyRequest) => boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const expected = digest(`Bearer ${apiKey}`);
  return ({ headers }) => apiKey === null || timingSafeEqual(digest(headers.authorization ?? ''), expected);
}

export async function startServer(
  services: Services,
  options: ServerOptions,
): Promise<{ url: string; close(): Promise<void> }> {
  const store = await openStore(services);
  const reranker = new Reranker(options.reranker);
  const catalog = new Catalog(store, reranker);
  const isAuthorised = keyChecker(options.apiKey);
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
  app.register(artifactRoutes(store.artifacts, isAuthorised));
  app.register(fastifyTRPCPlugin, {
    prefix: '/trpc',
    trpcOptions: {
      router: appRouter,
      allowMethodOverride: true,
      createContext: ({ req }) => ({
        store,
        catalog,
        jobs,
        languageModel: options.languageModel,
        authorised: isAuthorised(req),
      }),
      onError: ({ path, error: { code, cause } }) => {
        const foreseen = code !== 'INTERNAL_SERVER_ERROR' || cause?.name === 'AbortError';
        if (!foreseen) console.error(`${path} failed:`, cause);
      },
    },
  } satisfies FastifyTRPCPluginOptions<AppRouter>);

  const close = async (): Promise<void> => {
    await app.close();
    await catalog.close();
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
