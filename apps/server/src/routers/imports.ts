import { batchSchema, collectionSettingsSchema } from '@tandem/contracts';
import { z } from 'zod';
import { completeSettings, firstRelease, refuseOtherSettings } from '../first-release';
import { inCollection, SHARED, writer, router } from '../trpc';

const SAMPLE_SIZE = 400;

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

  /** Applies the whole import or none of it. The collection is made if it does not exist. */
  commit: writer
    .input(inImport.extend({ ...inCollection.shape, settings, allowAbsent: z.boolean().optional() }))
    .mutation(async ({ ctx: { store, catalog, caller }, input }) => {
      const { importId, collection: name, allowAbsent } = input;
      const existing = await store.collections.find(name);
      if (existing) refuseOtherSettings(name, await store.releases.spec(existing.id, existing.live), input.settings);
      const target = existing?.id ?? {
        name,
        spec: await firstRelease(
          store.artifacts,
          await completeSettings(input.settings, await store.imports.sample(importId, SAMPLE_SIZE)),
        ),
      };
      const seq = await store.imports.commit(importId, target, { allowAbsent, author: caller.name });
      await catalog.synced(name);
      return { seq };
    }),

  abort: writer
    .meta(SHARED)
    .input(inImport)
    .mutation(({ ctx, input }) => ctx.store.imports.abort(input.importId)),
});
