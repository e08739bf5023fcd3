import { Readable } from 'node:stream';
import { LIMITS, TandemError } from '@tandem/contracts';
import { pause } from '@tandem/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { JsonCensus } from './json-census';

/** A body that is known to be no larger than this can do no harm. */
export const SMALL_BODY_BYTES = 16 * 2 ** 10;
/** About what a value takes in memory once it is parsed, besides its text. */
const VALUE_BYTES = 32;

function requireRequestSize(bytes: number): void {
  if (bytes > LIMITS.requestBytes)
    throw new TandemError('PAYLOAD_TOO_LARGE', `A request may have ${LIMITS.requestBytes / 2 ** 20} MiB.`);
}

/** A `preParsing` hook. It holds a JSON body to the limits, and counts it against its key's share, before it is parsed. */
export async function readBody(
  { headers, ticket }: FastifyRequest,
  _: FastifyReply,
  payload: Readable,
): Promise<Readable> {
  const declared = Number(headers['content-length'] ?? 0);
  if (declared <= SMALL_BODY_BYTES && !headers['transfer-encoding']) return payload;
  requireRequestSize(declared);
  ticket.hold(declared);
  const [census, chunks] = [new JsonCensus(), [] as Buffer[]];
  let bytes = 0;
  try {
    for await (const chunk of payload.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      requireRequestSize((bytes += chunk.length));
      if (!declared) ticket.hold(chunk.length);
      census.add(chunk);
      chunks.push(chunk);
    }
  } finally {
    // Many clients read no refusal until they have sent everything.
    payload.resume();
  }
  if (census.excess) throw new TandemError('PAYLOAD_TOO_LARGE', `The request has ${census.excess}.`);
  ticket.values = census.values;
  ticket.hold(census.values * VALUE_BYTES);
  await pause();
  return Readable.from(chunks.splice(0));
}
