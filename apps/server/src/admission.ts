import { hasScope, LIMITS, TandemError } from '@tandem/contracts';
import type { FastifyRequest, onRequestAsyncHookHandler } from 'fastify';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import type { Access, Identity } from './access';
import { FairPool } from './fair-pool';
import { credentialsOf, UNAUTHORISED } from './sign-in';
import { type Lines, newLines, Ticket } from './ticket';

declare module 'fastify' {
  interface FastifyRequest {
    /** Every request that `admission` lets in has one. */
    ticket: Ticket;
  }
}

/** The calls that stop a key have places of their own, which nothing else can fill. */
const RESERVED = { paths: /^\/(trpc\/keys\.|api\/keys\/)(list|revoke)$/, requests: 32, bodyBytes: 1024 };

export interface Capacity {
  /** For each key. */
  callsPerSecond?: number;
  /** For the server. Streams count while they are open. */
  requestsAtOnce?: number;
}

function isReserved(caller: Identity, path: string, { headers }: FastifyRequest): boolean {
  const isOperator = hasScope(caller, 'admin') && caller.collections.length === 0;
  return isOperator && RESERVED.paths.test(path) && Number(headers['content-length'] ?? 0) <= RESERVED.bodyBytes;
}

/** Turns away a request with no key, or beyond its key's rate or share of the server, before its body is read. */
export function admission(
  access: Access,
  { callsPerSecond = LIMITS.callsPerSecond, requestsAtOnce = LIMITS.requestsAtOnce }: Capacity,
): onRequestAsyncHookHandler {
  const rates = new RateLimiterMemory({ points: callsPerSecond, duration: 1 });
  const [shared, reserved] = [new FairPool(requestsAtOnce), new FairPool(RESERVED.requests)];
  const memory = new FairPool(LIMITS.bytesAtOnce);
  const linesByKey = new Map<string, Lines>();
  return async (request, reply) => {
    const caller = await access.identify(...credentialsOf(request));
    if (!caller) throw new TandemError('UNAUTHORIZED', UNAUTHORISED);
    const [{ keyHash }, [path]] = [caller, request.url.split('?')];
    const calls = path.split(/,|%2c/i).length;
    const places = isReserved(caller, path, request) ? reserved : shared;
    if (places === shared && !(await rates.consume(keyHash, calls).catch(() => undefined)))
      throw new TandemError('TOO_MANY_REQUESTS', `A key may make ${callsPerSecond} calls a second.`);
    if (reply.raw.closed) return void reply.hijack();
    if (!places.take(keyHash, 1)) {
      const message = `The server is busy: this key has its share of the ${requestsAtOnce} requests in hand. Try again.`;
      throw new TandemError('SERVICE_UNAVAILABLE', message);
    }
    const lines = linesByKey.getOrInsertComputed(keyHash, newLines);
    const onEnd = (): void => places.giveBack(keyHash, 1);
    request.ticket = new Ticket({ keyHash, calls, response: reply.raw, memory, lines, onEnd });
  };
}
