import { TandemError } from '@tandem/contracts';
import { logger } from '@tandem/runtime';
import { TRPCError } from '@trpc/server';
import { getHTTPStatusCodeFromError } from '@trpc/server/http';
import { TRPC_ERROR_CODES_BY_KEY } from '@trpc/server/rpc';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { INTERNAL_ERROR } from './trpc';

/** Answers a failure outside a procedure. Tandem's own have the shape that tRPC's clients read, and the message on top too. */
export function sendError(err: FastifyError | TandemError, { id }: FastifyRequest, reply: FastifyReply): FastifyReply {
  if (err instanceof TandemError) {
    const { code, message } = err;
    const httpStatus = getHTTPStatusCodeFromError(new TRPCError({ code }));
    const error = { message, code: TRPC_ERROR_CODES_BY_KEY[code], data: { code, httpStatus } };
    return reply.code(httpStatus).send({ message, code, error });
  }
  const status = err.statusCode ?? 500;
  if (status >= 500 && !reply.raw.destroyed) logger().error({ requestId: id, err }, 'A request failed');
  return reply.code(status).send({ message: status < 500 ? err.message : INTERNAL_ERROR });
}
