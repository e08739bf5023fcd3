import { batchSchema, idSchema, LIMITS } from '@tandem/contracts';
import { z } from 'zod';
import { inCollection, pageOf, pageShape, procedure, router } from '../trpc';

const { queries, judgments: judgmentList } = batchSchema.shape;
const pairSchema = z.object({ queryId: idSchema, documentId: idSchema });

export const judgments = router({
  upsert: procedure
    .input(inCollection.extend({ queries, judgments: judgmentList, allowAbsent: z.boolean().optional() }))
    .mutation(async ({ ctx: { store }, input: { collection, allowAbsent, ...write } }) => {
      await store.documents.write((await store.collections.named(collection)).id, write, { allowAbsent });
    }),

  delete: procedure
    .input(inCollection.extend({ judgments: z.array(pairSchema).max(LIMITS.batchItems) }))
    .mutation(async ({ ctx: { store }, input }) => ({
      deleted: await store.judgments.delete((await store.collections.named(input.collection)).id, input.judgments),
    })),

  /** Queries by id, each with its judgments. */
  list: procedure
    .input(inCollection.extend(pageShape))
    .query(async ({ ctx: { store }, input: { collection, cursor, limit } }) => {
      const page = await store.judgments.queries((await store.collections.named(collection)).id, {
        after: cursor,
        limit,
      });
      const items = page.map(({ grades, ...query }) => ({
        ...query,
        judgments: [...grades].map(([documentId, grade]) => ({ documentId, grade })),
      }));
      return pageOf(items, limit);
    }),
});
