import { idSchema, LIMITS, queryTextSchema, TandemError } from '@tandem/contracts';
import { z } from 'zod';
import { admin, inCollection, pageShape, reader, router, writer } from '../trpc';

export const log = router({
  /** Starts logging a collection's searches, and keeps each for so many days. Null stops, and deletes the log. */
  retain: admin
    .input(inCollection.extend({ days: z.int().min(1).max(LIMITS.logDays).nullable() }))
    .mutation(async ({ ctx: { store, catalog }, input }) => {
      await store.log.retain((await store.collections.named(input.collection)).id, input.days);
      await catalog.written(input.collection);
    }),

  list: writer.input(inCollection.extend({ limit: pageShape.limit })).query(async ({ ctx, input }) => {
    const { id, logDays } = await ctx.store.collections.named(input.collection);
    await ctx.log.flush();
    return { days: logDays, items: await ctx.store.log.top(id, input.limit) };
  }),
});

/** Says that a hit helped a searcher, or did not. It is no judgment, but puts the pair first among those to judge. */
export const feedback = reader
  .input(inCollection.extend({ query: queryTextSchema, documentId: idSchema, helpful: z.boolean().default(true) }))
  .mutation(async ({ ctx, input: { collection, query, documentId, helpful } }) => {
    const live = await ctx.catalog.get(collection);
    if (!live.isLogged) {
      throw new TandemError(
        'PRECONDITION_FAILED',
        `"${collection}" keeps no query log. Start one with: tandem log ${collection} --days 30`,
      );
    }
    const [document] = await live.use(({ parts }) => parts.documents([documentId]));
    if (!document) throw new TandemError('NOT_FOUND', `"${collection}" has no document "${documentId}".`);
    ctx.log.record(live.id, query, documentId, helpful ? 1 : -1);
    await ctx.log.flush();
  });
