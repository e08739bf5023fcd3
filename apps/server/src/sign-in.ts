import type { FastifyPluginCallback, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { type Access, type Identity, LIFETIME_MS } from './access';

export const UNAUTHORISED = 'Send a valid API key in the header "Authorization: Bearer <key>".';

const COOKIE = 'tandem_session';
/** No other site can make a browser send this header, so a cookie counts only beside it. */
const DASHBOARD_HEADER = 'x-tandem-dashboard';

const signInSchema = z.object({ secret: z.string().max(1000), kind: z.enum(['key', 'link']) });

/** The secret that a request offers: an API key, or else the dashboard's session. */
export function credentialsOf({ headers, cookies }: FastifyRequest): Parameters<Access['known']> {
  if (headers.authorization) return [/^Bearer +(.*)$/i.exec(headers.authorization)?.[1] ?? '', 'key'];
  return [(headers[DASHBOARD_HEADER] && cookies[COOKIE]) || '', 'session'];
}

/** The dashboard trades a key, or a link that works once, for a cookie that its scripts cannot read. */
export function signInRoutes(access: Access): FastifyPluginCallback {
  const redeem = async ({ secret, kind }: z.infer<typeof signInSchema>): Promise<Identity | undefined> => {
    const identity = await access.identify(secret, kind);
    return identity && (kind === 'key' || (await access.spend(secret))) ? identity : undefined;
  };
  return (routes, _, done) => {
    routes.addHook('onRequest', async ({ headers }, reply) =>
      headers[DASHBOARD_HEADER] ? undefined : reply.code(403).send({ message: 'Only the dashboard signs in here.' }),
    );

    routes.get('/session', async (request) => {
      const { name, scope, collections } = (await access.identify(...credentialsOf(request))) ?? {};
      return { caller: name ? { name, scope, collections } : null };
    });

    routes.post('/session', { bodyLimit: 4096 }, async ({ body, headers }, reply) => {
      const { data } = signInSchema.safeParse(body);
      const identity = data && (await redeem(data));
      if (!identity)
        return {
          error: data?.kind === 'link' ? 'That link has expired, or has been used.' : 'That is not a valid API key.',
        };
      const { secret } = await access.issue('session', identity);
      const secure = headers.origin?.startsWith('https:');
      reply.setCookie(COOKIE, secret, {
        httpOnly: true,
        sameSite: 'strict',
        path: '/',
        secure,
        maxAge: LIFETIME_MS.session / 1000,
      });
      return {};
    });

    routes.delete('/session', async ({ cookies }, reply) => {
      const secret = cookies[COOKIE] ?? '';
      if (await access.identify(secret, 'session')) await access.spend(secret);
      return reply.clearCookie(COOKIE, { path: '/' }).send({});
    });
    done();
  };
}
