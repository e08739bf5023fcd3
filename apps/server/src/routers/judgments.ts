import { batchSchema, idSchema, LIMITS, queryTextSchema } from '@tandem/contracts';
import { auditJudgments, suggestPairs } from '@tandem/judging';
import { pause } from '@tandem/runtime';
import type { StoredQuery } from '@tandem/store';
import { z } from 'zod';
import { openQueries } from '../open-queries';
import { inCollection, pageOf, pageShape, router, writer } from '../trpc';

const { queries, judgments: judgmentList } = batchSchema.shape;
const pairSchema = z.object({ queryId: idSchema, documentId: idSchema });
const shortList = inCollection.extend({ limit: z.int().min(1).max(LIMITS.batchQueries).default(20) });

/** Lets other requests go first, and stops work whose caller has hung up. */
function pauseUnless(hangUp?: AbortSignal): () => Promise<void> {
  return async () => {
    await pause();
    hangUp?.throwIfAborted();
  };
}

export const judgments = router({
  upsert: writer
    .input(inCollection.extend({ queries, judgments: judgmentList, allowAbsent: z.boolean().optional() }))
    .mutation(async ({ ctx: { store, caller }, input: { collection, allowAbsent, ...write } }) => {
      await store.documents.write((await store.collections.named(collection)).id, write, {
        allowAbsent,
        author: caller.name,
      });
    }),

  delete: writer
    .input(inCollection.extend({ judgments: z.array(pairSchema).max(LIMITS.batchItems) }))
    .mutation(async ({ ctx: { store }, input }) => ({
      deleted: await store.judgments.delete((await store.collections.named(input.collection)).id, input.judgments),
    })),

  /** Deletes queries with their judgments: by id, by text, or all that have no judgment. */
  deleteQueries: writer
    .input(
      inCollection.extend({
        ids: z.array(idSchema).max(LIMITS.batchItems).optional(),
        texts: z.array(queryTextSchema).max(LIMITS.batchItems).optional(),
        unjudged: z.boolean().optional(),
      }),
    )
    .mutation(async ({ ctx: { store }, input: { collection, ...which } }) =>
      store.judgments.deleteQueries((await store.collections.named(collection)).id, which),
    ),

  /** Queries by id, each with its judgments. */
  list: writer
    .input(inCollection.extend(pageShape))
    .query(async ({ ctx: { store }, input: { collection, cursor, limit } }) => {
      const { id } = await store.collections.named(collection);
      return pageOf(await store.judgments.page(id, { after: cursor, limit }), limit);
    }),

  /** The stored query with this text, or the one that judging it would add. */
  find: writer
    .input(inCollection.extend({ query: queryTextSchema }))
    .query(async ({ ctx: { store }, input }): Promise<StoredQuery> => {
      const { id } = await store.collections.named(input.collection);
      return (await store.judgments.forTexts(id, [input.query]))[0];
    }),

  /** The judgments most likely to be wrong, each with its author and reason. */
  audit: writer.input(shortList).query(async ({ ctx: { store, catalog }, input: { collection, limit }, signal }) => {
    const live = await catalog.synced(collection);
    const judged = await store.judgments.judged(live.id);
    const suspects = await live.use((searcher) =>
      auditJudgments(searcher, judged, { limit, pause: pauseUnless(signal) }),
    );
    const stored = await store.judgments.withIds(
      live.id,
      suspects.map(({ queryId }) => queryId),
    );
    const items = suspects.map((suspect) => {
      const query = stored.find(({ id }) => id === suspect.queryId);
      const { author, reason } = query?.judgments.find(({ documentId }) => documentId === suspect.documentId) ?? {};
      return { ...suspect, author, reason };
    });
    return { items, queries: judged.length };
  }),

  /** The unjudged pairs most worth judging, from the stored queries and the query log. */
  suggest: writer
    .input(shortList)
    .query(async ({ ctx: { store, catalog, log }, input: { collection, limit }, signal }) => {
      const live = await catalog.synced(collection);
      await log.flush();
      const open = await openQueries(store, live.id, limit);
      return {
        items: await live.use((searcher) => suggestPairs(searcher, open, { limit, pause: pauseUnless(signal) })),
      };
    }),
});
