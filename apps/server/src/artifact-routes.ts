import { type Artifacts, artifactKeySchema, hasScope, LIMITS } from '@tandem/contracts';
import type { FastifyPluginCallback } from 'fastify';
import type { Access } from './access';
import { credentialsOf } from './sign-in';

/** Checkpoints are too large for JSON, so their files travel as plain HTTP bodies. The server never reads a caller's path. */
export function artifactRoutes(artifacts: Artifacts, access: Access): FastifyPluginCallback {
  return (routes, _, done) => {
    routes.addHook('onRequest', async (request, reply) => {
      const caller = access.known(...credentialsOf(request));
      return caller && hasScope(caller, 'write')
        ? undefined
        : reply.code(403).send({ message: 'This needs a key with the write scope.' });
    });
    routes.removeAllContentTypeParsers();
    routes.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, parsed) => parsed(null, body));

    routes.post<{ Body?: Buffer }>('/artifacts', { bodyLimit: LIMITS.uploadBytes }, async ({ body }) => ({
      key: await artifacts.put(body ?? Buffer.alloc(0)),
    }));

    routes.get<{ Params: { key: string } }>('/artifacts/:key', async ({ params: { key } }, reply) => {
      if (!artifactKeySchema.safeParse(key).success)
        return reply.code(400).send({ message: 'That is not an artifact key.' });
      const bytes = await artifacts.get(key);
      return reply.type('application/octet-stream').send(bytes);
    });
    done();
  };
}
