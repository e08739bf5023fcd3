import { batchSchema, collectionSettingsSchema, idSchema, storableTextSchema } from '@tandem/contracts';
import { z } from 'zod';
import { allowShape, commitImport, SAMPLE_SIZE } from '../commit-import';
import { completeSettings } from '../first-release';
import { destinationOf } from '../import-destination';
import { inCollection, SHARED, writer, router } from '../trpc';

const inImport = z.strictObject({ importId: z.uuid() });
const settings = collectionSettingsSchema.default({});

export const imports = router({
  begin: writer
    .meta(SHARED)
    .mutation(async ({ ctx }) => ({ importId: await ctx.store.imports.begin(ctx.caller.keyHash) })),

  append: writer
    .meta(SHARED)
    .input(inImport.extend({ ...batchSchema.shape, source: storableTextSchema.max(4096).optional() }))
    .mutation(async ({ ctx: { store, caller }, input: { importId, ...batch } }) => {
      await store.imports.use(importId, caller.keyHash);
      await store.imports.append(importId, batch);
    }),

  /** What a reader of files needs to know of a collection, if it exists. */
  destination: writer.input(inCollection).query(async ({ ctx, input }) => {
    const found = await destinationOf(ctx.store, input.collection);
    return { existing: found && { fields: found.fields, hasDocuments: found.hasDocuments, idColumn: found.idColumn } };
  }),

  /** The settings that a new collection would get from what has been appended. */
  inspect: writer
    .meta(SHARED)
    .input(inImport.extend({ settings }))
    .query(async ({ ctx: { store, caller }, input }) => {
      await store.imports.use(input.importId, caller.keyHash);
      return completeSettings(input.settings, await store.imports.sample(input.importId, SAMPLE_SIZE));
    }),

  commit: writer
    .input(inImport.extend({ ...inCollection.shape, settings, idColumn: idSchema.optional(), ...allowShape }))
    .mutation(({ ctx, input }) => commitImport(ctx, input)),

  abort: writer
    .meta(SHARED)
    .input(inImport)
    .mutation(({ ctx, input }) => ctx.store.imports.abort(input.importId, ctx.caller.keyHash)),
});
