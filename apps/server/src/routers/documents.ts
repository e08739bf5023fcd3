import { type Document, documentSchema, fieldNames, idSchema, LIMITS, storedDocumentSchema } from '@tandem/contracts';
import { TandemError, withFields } from '@tandem/contracts';
import type { Collection, Store } from '@tandem/store';
import { z } from 'zod';
import { responseTooLarge } from '../ticket';
import { type Context, inCollection, pageLength, pageOf, pageShape, reader, writer, router } from '../trpc';

const BULK_BYTES = 2 ** 20;

/** By the time this returns, the write is durable, and this server finds it by keyword. */
async function write(
  { store, catalog }: Context,
  name: string,
  change: Parameters<typeof store.documents.write>[1],
): Promise<{ seq: number }> {
  const seq = await store.documents.write((await store.collections.named(name)).id, change);
  await catalog.written(name);
  return { seq };
}

/** The documents as a search returns them: with the live release's fields. */
async function asServed(store: Store, { id, live }: Collection, documents: Document[]): Promise<Document[]> {
  const fields = fieldNames(await store.releases.spec(id, live));
  return documents.map((document) => withFields(document, fields));
}

/** Counts the response from the stored sizes, before any document is read. */
async function read({ store, ticket }: Context, name: string, ids: string[]): Promise<Document[]> {
  const collection = await store.collections.named(name);
  const { id } = collection;
  const bytes = await ticket.inLine('single', () => store.documents.bytesOf(id, ids));
  if (ids.length > 1 && bytes > LIMITS.responseCharacters) throw responseTooLarge();
  return ticket.inLine(bytes > BULK_BYTES ? 'bulk' : 'single', async () => {
    ticket.countResponse(bytes);
    return asServed(store, collection, await store.documents.get(id, ids));
  });
}

const documentReader = reader.meta({ countsResponse: true });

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

  get: documentReader.input(inCollection.extend({ id: idSchema })).query(async ({ ctx, input }) => {
    const [document] = await read(ctx, input.collection, [input.id]);
    if (!document) throw new TandemError('NOT_FOUND', `"${input.collection}" has no document "${input.id}".`);
    return document;
  }),

  /** Those of the ids that exist. */
  getMany: documentReader
    .input(inCollection.extend({ ids: z.array(idSchema).max(LIMITS.hits) }))
    .query(({ ctx, input }) => read(ctx, input.collection, input.ids)),

  list: writer
    .input(inCollection.extend({ ...pageShape, prefix: idSchema.or(z.literal('')).optional() }))
    .query(({ ctx: { store, ticket }, input: { collection: name, cursor: after, prefix, limit } }) =>
      ticket.inLine('bulk', async () => {
        const collection = await store.collections.named(name);
        const { id } = collection;
        const sizes = await store.documents.pageSizes(id, { after, prefix, limit });
        const fitting = pageLength(sizes) < sizes.length ? pageLength(sizes) : limit;
        const page = await store.documents.page(id, { after, prefix, limit: fitting });
        return pageOf(await asServed(store, collection, page), fitting);
      }),
    ),
});
