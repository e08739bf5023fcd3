import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { artifactKeySchema, type CollectionSettings, LIMITS, TandemError } from '@tandem/contracts';
import type { FastifyPluginCallback, FastifyRequest } from 'fastify';
import type { Identity } from './access';
import { callerOf, type Context, requireScope } from './trpc';

/** Whatever takes an artifact's key from a caller must ask this first. */
export function requireArtifacts(
  { store, caller }: Pick<Context, 'store'> & { caller: Identity },
  { files = [], model }: { files?: { key: string }[]; model?: CollectionSettings['model'] },
): Promise<void> {
  const modelFiles = typeof model === 'object' ? Object.values(model.files) : [];
  return store.keys.requireArtifacts(caller, [...files.map(({ key }) => key), ...modelFiles]);
}

function requireUploadSize(bytes: number): void {
  if (bytes > LIMITS.uploadBytes) throw new TandemError('PAYLOAD_TOO_LARGE', 'An upload must be smaller than 2 GiB.');
}

async function* uploaded({ raw }: FastifyRequest): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  // The connection must outlast a failure, to carry the error.
  for await (const chunk of raw.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    requireUploadSize((bytes += chunk.length));
    yield chunk;
  }
}

/** Files are too large for JSON, so they stream as plain HTTP bodies. The server never reads a caller's path. */
export function artifactRoutes(contextOf: (request: FastifyRequest) => Context): FastifyPluginCallback {
  const writerOf = (request: FastifyRequest): Context & { caller: Identity } => {
    const ctx = contextOf(request);
    const caller = callerOf(ctx);
    requireScope(caller, 'write');
    return { ...ctx, caller };
  };
  return (routes, _, done) => {
    routes.removeAllContentTypeParsers();
    routes.addContentTypeParser('*', (_request, _body, parsed) => parsed(null));

    routes.post('/artifacts', async (request) => {
      const { store, caller } = writerOf(request);
      requireUploadSize(Number(request.headers['content-length']));
      const key = await store.artifacts.putStream(uploaded(request)).finally(() => request.raw.resume());
      await store.keys.recordUpload(caller.keyHash, key);
      return { key };
    });

    routes.get<{ Params: { key: string } }>('/artifacts/:key', async (request, reply) => {
      const [ctx, { key }] = [writerOf(request), request.params];
      if (!artifactKeySchema.safeParse(key).success)
        throw new TandemError('BAD_REQUEST', 'That is not an artifact key.');
      await requireArtifacts(ctx, { files: [{ key }] });
      const read = (): Readable => Readable.from(ctx.store.artifacts.stream(key), { objectMode: false });
      // It is read through once first, since damage cannot be reported after the status has been sent.
      await finished(read().resume());
      return reply.type('application/octet-stream').send(read());
    });
    done();
  };
}
