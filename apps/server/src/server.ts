import { randomUUID } from 'node:crypto';
import cookie from '@fastify/cookie';
import { LIMITS, messageOf, type Services, TandemError } from '@tandem/contracts';
import { openEngine } from '@tandem/engines';
import { logger, once } from '@tandem/runtime';
import { openStore } from '@tandem/store';
import { fastifyTRPCPlugin, type FastifyTRPCPluginOptions } from '@trpc/server/adapters/fastify';
import fastify, { type FastifyInstance, type FastifyRequest } from 'fastify';
import { Access } from './access';
import { admission, type Capacity } from './admission';
import { artifactRoutes } from './artifact-routes';
import { Catalog } from './catalog';
import { dashboardRoutes } from './dashboard-routes';
import { drain } from './drain';
import { readBody, SMALL_BODY_BYTES } from './read-body';
import { Reranker } from './reranker';
import { restRoutes } from './rest-routes';
import { type AppRouter, appRouter, inputsOf } from './routers';
import { SearchLog } from './search-log';
import { sendError } from './send-error';
import { credentialsOf, signInRoutes } from './sign-in';
import { cutOffSlowCallers } from './slow-callers';
import { Telemetry } from './telemetry';
import type { Context } from './trpc';

export interface ServerOptions extends Capacity {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** The admin key. Null lets anyone in. */
  apiKey: string | null;
  /** Loads every collection before listening, so that no first query waits. */
  preload: boolean;
  /** A cross-encoder's Hugging Face id or folder. */
  reranker?: string;
}

type Shared = Omit<Context, 'identity' | 'onFailure' | 'ticket' | 'inputsOf'>;

/** A request's line has its id and path. Its headers, query string and body may hold secrets or users' text. */
function withLogging(app: FastifyInstance): void {
  app.addHook('onRequest', async ({ id }, reply) => void reply.raw.setHeader('x-request-id', id));
  app.addHook('onResponse', async ({ id, method, url }, { statusCode, elapsedTime }) =>
    logger().info(
      { requestId: id, method, path: url.split('?')[0], status: statusCode, ms: Math.round(elapsedTime) },
      'request',
    ),
  );
}

function createApp(shared: Shared, capacity: Capacity): FastifyInstance {
  const { access, telemetry } = shared;
  const contextOf = (request: FastifyRequest): Context => {
    const credentials = credentialsOf(request);
    return {
      ...shared,
      ticket: request.ticket,
      inputsOf,
      identity: () => access.known(...credentials),
      onFailure: (procedure, err) => logger().error({ requestId: request.id, procedure, err }, 'A call failed'),
    };
  };
  const app = fastify({
    // Only calls, which need a key, may be larger.
    bodyLimit: SMALL_BODY_BYTES,
    genReqId: () => randomUUID(),
    routerOptions: { maxParamLength: 5000 },
  });
  withLogging(app);
  cutOffSlowCallers(app.server);
  app.setErrorHandler(sendError);
  app.addHook('onSend', (_request, reply, _payload, done) => {
    if ([429, 503].includes(reply.statusCode)) reply.header('retry-after', 1);
    done();
  });
  app.decorateRequest('ticket');
  app.register(cookie);
  app.register(dashboardRoutes);
  app.register(signInRoutes(access));
  app.get('/healthz', async () => ({ status: 'alive' }));
  // It listens only once its collections are loaded, and Fastify answers 503 while it closes.
  app.get('/readyz', async () => ({ status: 'ready', database: access.isCurrent ? 'up' : 'down' }));
  app.register(async (keyed) => {
    keyed.addHook('onRequest', admission(access, capacity));
    keyed.get('/metrics', async (_, reply) =>
      reply.type(telemetry.registry.contentType).send(await telemetry.registry.metrics()),
    );
    keyed.register(artifactRoutes(contextOf));
    keyed.register(async (calls) => {
      calls.addHook('onRoute', (route) => void (route.bodyLimit = LIMITS.requestBytes));
      calls.addHook('preParsing', readBody);
      calls.register(restRoutes(contextOf));
      calls.register(fastifyTRPCPlugin, {
        prefix: '/trpc',
        trpcOptions: {
          router: appRouter,
          allowMethodOverride: true,
          maxBodySize: LIMITS.requestBytes,
          maxBatchSize: LIMITS.batchCalls,
          createContext: ({ req }) => contextOf(req),
        },
      } satisfies FastifyTRPCPluginOptions<AppRouter>);
    });
  });
  return app;
}

export async function startServer(
  services: Services,
  options: ServerOptions,
): Promise<{ url: string; close(): Promise<void> }> {
  const store = await openStore(services);
  const reranker = new Reranker(options.reranker);
  const engine = await openEngine(services, store.installation);
  const catalog = new Catalog(store, engine, reranker);
  const [access, log] = [await Access.open(store, options.apiKey), new SearchLog(store)];
  const jobs = once(async () => (await import('@tandem/jobs')).Jobs.open(services, store.installation));
  const { languageModel } = services;
  const app = createApp({ store, catalog, access, log, jobs, languageModel, telemetry: new Telemetry() }, options);
  const stopServing = drain(app);

  const close = async (): Promise<void> => {
    await stopServing();
    await Promise.all([log.close(), access.close(), catalog.close()]);
    await Promise.all([reranker.close(), engine.close()]);
    await (await jobs.ifStarted())?.close();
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
