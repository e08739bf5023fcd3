import { documentSchema, idSchema, LIMITS, storedDocumentSchema, TandemError } from '@tandem/contracts';
import { z } from 'zod';
import { type Context, inCollection, pageOf, pageShape, reader, writer, router } from '../trpc';

/** By the time this returns, the write is durable, and this server finds it by keyword. */
async function write(
  { store, catalog }: Context,
  name: string,
  change: Parameters<typeof store.documents.write>[1],
): Promise<{ seq: number }> {
  const seq = await store.documents.write((await store.collections.named(name)).id, change);
  await catalog.synced(name);
  return { seq };
}

/** A write is refused whole unless each of these ids holds that document, or none for null. */
const conditionalWrite = inCollection.extend({
  expected: z
    .array(z.strictObject({ id: idSchema, document: storedDocumentSchema.nullable() }))
    .max(LIMITS.hits)
    .optional(),
});

export const documents = router({
  upsert: writer
    .input(conditionalWrite.extend({ documents: z.array(documentSchema).max(LIMITS.batchItems) }))
    .mutation(({ ctx, input: { collection, ...change } }) => write(ctx, collection, change)),

  delete: writer
    .input(conditionalWrite.extend({ ids: z.array(idSchema).max(LIMITS.batchItems) }))
    .mutation(({ ctx, input: { collection, ids, ...condition } }) =>
      write(ctx, collection, { deletedIds: ids, ...condition }),
    ),

  get: reader.input(inCollection.extend({ id: idSchema })).query(async ({ ctx: { store }, input }) => {
    const [document] = await store.documents.get((await store.collections.named(input.collection)).id, [input.id]);
    if (!document) throw new TandemError('NOT_FOUND', `"${input.collection}" has no document "${input.id}".`);
    return document;
  }),

  /** Those of the ids that exist. */
  getMany: reader
    .input(inCollection.extend({ ids: z.array(idSchema).max(LIMITS.hits) }))
    .query(async ({ ctx: { store }, input }) =>
      store.documents.get((await store.collections.named(input.collection)).id, input.ids),
    ),

  list: writer
    .input(inCollection.extend({ ...pageShape, prefix: idSchema.or(z.literal('')).optional() }))
    .query(async ({ ctx: { store }, input: { collection, cursor, prefix, limit } }) => {
      const { id } = await store.collections.named(collection);
      return pageOf(await store.documents.page(id, { after: cursor, prefix, limit }), limit);
    }),
});
