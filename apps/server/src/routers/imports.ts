import { batchSchema, collectionSettingsSchema } from '@tandem/contracts';
import { z } from 'zod';
import { commitImport, SAMPLE_SIZE } from '../commit-import';
import { completeSettings } from '../first-release';
import { inCollection, SHARED, writer, router } from '../trpc';

const inImport = z.strictObject({ importId: z.uuid() });
const settings = collectionSettingsSchema.default({});

export const imports = router({
  begin: writer.meta(SHARED).mutation(async ({ ctx }) => ({ importId: await ctx.store.imports.begin() })),

  append: writer
    .meta(SHARED)
    .input(inImport.extend(batchSchema.shape))
    .mutation(({ ctx, input: { importId, ...batch } }) => ctx.store.imports.append(importId, batch)),

  /** The settings that a new collection would get from what has been appended. */
  inspect: writer
    .meta(SHARED)
    .input(inImport.extend({ settings }))
    .query(async ({ ctx, input }) =>
      completeSettings(input.settings, await ctx.store.imports.sample(input.importId, SAMPLE_SIZE)),
    ),

  commit: writer
    .input(inImport.extend({ ...inCollection.shape, settings, allowAbsent: z.boolean().optional() }))
    .mutation(({ ctx, input }) => commitImport(ctx, { ...input, author: ctx.caller.name })),

  abort: writer
    .meta(SHARED)
    .input(inImport)
    .mutation(({ ctx, input }) => ctx.store.imports.abort(input.importId)),
});
