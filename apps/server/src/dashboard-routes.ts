import files from '@fastify/static';
import { packageFile } from '@tandem/runtime';
import type { FastifyPluginAsync } from 'fastify';

/** The page may load and call only this server, run only its own files, and stand in no other site's frame. */
const POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/** The dashboard's files hold no data, and so need no key. */
export const dashboardRoutes: FastifyPluginAsync = async (routes) => {
  routes.addHook('onRequest', async ({ url }, reply) => {
    reply.headers({
      'content-security-policy': POLICY,
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'no-referrer',
      // An asset's name changes with its content.
      'cache-control': url.startsWith('/assets/') ? 'public, max-age=31536000, immutable' : 'no-cache',
    });
  });
  await routes.register(files, { root: packageFile('dist/dashboard'), wildcard: false, cacheControl: false });
  for (const page of ['/c/*', '/system']) routes.get(page, (_, reply) => reply.sendFile('index.html'));
};
