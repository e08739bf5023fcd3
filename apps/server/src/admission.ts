import { LIMITS } from '@tandem/contracts';
import { TRPC_ERROR_CODES_BY_KEY } from '@trpc/server/rpc';
import type { FastifyReply, onRequestAsyncHookHandler } from 'fastify';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import type { Access } from './access';
import { credentialsOf, UNAUTHORISED } from './sign-in';

const STATUSES = { UNAUTHORIZED: 401, TOO_MANY_REQUESTS: 429, SERVICE_UNAVAILABLE: 503 };

export interface Capacity {
  /** For each key. */
  callsPerSecond?: number;
  /** For the server. Streams count while they are open. */
  requestsAtOnce?: number;
}

/** In the shape that tRPC's clients read, with the message on top too for everyone else. */
function refuse(reply: FastifyReply, code: keyof typeof STATUSES, message: string): FastifyReply {
  const httpStatus = STATUSES[code];
  if (code !== 'UNAUTHORIZED') reply.header('retry-after', 1);
  return reply
    .code(httpStatus)
    .send({ message, error: { message, code: TRPC_ERROR_CODES_BY_KEY[code], data: { code, httpStatus } } });
}

/** Turns away a request with no key, over its key's rate or beyond the server's capacity, before its body is read. */
export function admission(
  access: Access,
  { callsPerSecond = LIMITS.callsPerSecond, requestsAtOnce = LIMITS.requestsAtOnce }: Capacity,
): onRequestAsyncHookHandler {
  const rates = new RateLimiterMemory({ points: callsPerSecond, duration: 1 });
  let open = 0;
  return async (request, reply) => {
    const caller = await access.identify(...credentialsOf(request));
    if (!caller) return refuse(reply, 'UNAUTHORIZED', UNAUTHORISED);
    const calls = request.url.split('?')[0].split(/,|%2c/i).length;
    if (!(await rates.consume(caller.keyHash, calls).catch(() => undefined)))
      return refuse(reply, 'TOO_MANY_REQUESTS', `A key may make ${callsPerSecond} calls a second.`);
    if (open >= requestsAtOnce)
      return refuse(reply, 'SERVICE_UNAVAILABLE', `The server is busy with ${requestsAtOnce} requests. Try again.`);
    if (reply.raw.closed) return undefined;
    open++;
    reply.raw.once('close', () => open--);
    return undefined;
  };
}
