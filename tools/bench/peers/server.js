// LanceDB and transformers.js behind tRPC on Fastify, as Tandem's server is. Prints its address.
import { initTRPC } from '@trpc/server';
import { fastifyTRPCPlugin } from '@trpc/server/adapters/fastify';
import fastify from 'fastify';
import { z } from 'zod';
import { job } from './job.js';
import { openHybrid } from './lance.js';
import { openEmbedder } from './transformers.js';

const [embed, search] = [await openEmbedder(job.onnx, job.maxTokens), await openHybrid(job.folder, ['id', 'text'])];
const t = initTRPC.create();
const router = t.router({
  search: t.procedure.input(z.object({ query: z.string() })).query(async ({ input: { query } }) => {
    const hits = await search(query, (await embed([query]))[0]);
    return { hits: hits.map(({ id, text, _relevance_score: score }) => ({ id, text, score })) };
  }),
});
const app = fastify().register(fastifyTRPCPlugin, {
  prefix: '/trpc',
  trpcOptions: { router, allowMethodOverride: true },
});
console.log(await app.listen({ host: '127.0.0.1', port: 0 }));
