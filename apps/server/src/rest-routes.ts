import { once, packageManifest } from '@tandem/runtime';
import { type AnyTRPCProcedure, callTRPCProcedure, getTRPCErrorFromUnknown } from '@trpc/server';
import { getHTTPStatusCodeFromError } from '@trpc/server/http';
import type { FastifyPluginAsync, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { appRouter, procedures } from './routers';
import { type Context, type Meta, publicMessage } from './trpc';

/** Every procedure that answers once. */
function operations(): { path: string; url: string; definition: AnyTRPCProcedure['_def']; meta: Meta }[] {
  return Object.entries(procedures)
    .map(([path, { _def }]) => ({
      path,
      url: `/api/${path.replaceAll('.', '/')}`,
      definition: _def,
      meta: _def.meta as Meta,
    }))
    .filter(({ definition, meta }) => definition.type !== 'subscription' && !meta.isStreamed);
}

function json(schema: object): object {
  return { content: { 'application/json': { schema } } };
}

export function openApiDocument(): object {
  const text = { type: 'string' };
  const responses = {
    200: { description: 'What the tRPC procedure of the same name returns.', ...json({}) },
    default: {
      description: 'A refusal or failure.',
      ...json({ type: 'object', properties: { message: text, code: text } }),
    },
  };
  const schemas: Record<string, object> = {};
  const paths = operations().map(({ path, url, definition: { inputs }, meta }) => {
    const input =
      inputs[0] && z.toJSONSchema(inputs[0] as z.ZodType, { io: 'input', unrepresentable: 'any', reused: 'ref' });
    // A filter's levels refer to one another, and must go on doing so from inside the document.
    if (input)
      schemas[path] = JSON.parse(
        JSON.stringify(input).replaceAll('"#/$defs/', `"#/components/schemas/${path}/$defs/`),
      ) as object;
    const requestBody = input && { required: true, ...json({ $ref: `#/components/schemas/${path}` }) };
    return [
      url,
      { post: { operationId: path, description: `Needs the ${meta.scope} scope.`, requestBody, responses } },
    ] as const;
  });
  return {
    openapi: '3.1.0',
    info: { title: 'Tandem', version: packageManifest().version },
    security: [{ apiKey: [] }],
    paths: Object.fromEntries(paths),
    components: { schemas, securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } } },
  };
}

/** The router as plain JSON over HTTP: `documents.upsert` is `POST /api/documents/upsert`, with the same checks. */
export function restRoutes(contextOf: (request: FastifyRequest) => Context): FastifyPluginAsync {
  return async (routes) => {
    const described = once(async () => JSON.stringify(openApiDocument()));
    routes.get('/api/openapi.json', async (_, reply) => reply.type('application/json').send(await described()));
    for (const { path, url, definition } of operations()) {
      routes.post(url, async (request, reply) => {
        const hangUp = new AbortController();
        reply.raw.once('close', () => hangUp.abort());
        try {
          const call = { router: appRouter, path, type: definition.type, batchIndex: 0, signal: hangUp.signal };
          return (
            ((await callTRPCProcedure({
              ...call,
              ctx: contextOf(request),
              getRawInput: async () => request.body,
            })) as unknown) ?? {}
          );
        } catch (cause) {
          const error = getTRPCErrorFromUnknown(cause);
          return reply
            .code(getHTTPStatusCodeFromError(error))
            .send({ message: publicMessage(error), code: error.code });
        }
      });
    }
  };
}
