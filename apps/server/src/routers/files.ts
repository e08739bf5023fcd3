import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import {
  artifactKeySchema,
  batchSchema,
  collectionSettingsSchema,
  fieldNames,
  LIMITS,
  TandemError,
} from '@tandem/contracts';
import type { ImportOptions, ImportPlan } from '@tandem/formats';
import type { Store } from '@tandem/store';
import { z } from 'zod';
import { commitImport } from '../commit-import';
import { inCollection, router, SHARED, writer } from '../trpc';

/** A name says what kind of file it is, and is never a path. */
const fileSchema = z.strictObject({
  name: z
    .string()
    .max(200)
    .regex(/^(?!\.+$)[^/\\:\0]+$/, 'must be the name of a file, without its folder'),
  key: artifactKeySchema,
});
const filesSchema = z
  .array(fileSchema)
  .max(LIMITS.uploadedFiles)
  .refine(
    (files) => new Set(files.map(({ name }) => name.toLowerCase())).size === files.length,
    'two files have one name',
  );

/** The readers take files, so the uploads stand in a folder for as long as `work` takes. No message names that folder. */
async function* withFiles<T>(
  { artifacts }: Store,
  { files, named }: { files: z.infer<typeof filesSchema>; named?: string[] },
  work: (plan: ImportPlan, formats: typeof import('@tandem/formats')) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const formats = await import('@tandem/formats');
  const folder = await mkdtemp(join(tmpdir(), 'tandem-upload-'));
  try {
    for (const { name, key } of files) await writeFile(join(folder, name), await artifacts.get(key));
    yield* work(await formats.planImport({ paths: files.map(({ name }) => join(folder, name)), named }), formats);
  } catch (cause) {
    throw cause instanceof TandemError
      ? new TandemError(cause.code, cause.message.replaceAll(folder + sep, ''), { cause })
      : cause;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function existingCollection(
  { collections, releases, judgments }: Store,
  name: string,
): Promise<ImportOptions['existing']> {
  const collection = await collections.find(name);
  if (!collection) return undefined;
  const { id, live } = collection;
  return {
    fields: fieldNames(await releases.spec(id, live)),
    hasDocuments: (await collections.counts(id)).documents > 0,
    query: async (queryId) => (await judgments.withIds(id, [queryId]))[0],
  };
}

/** Imports from files that were posted to `/artifacts`, read by the same code as the command line's. */
export const files = router({
  preview: writer
    .meta(SHARED)
    .input(z.strictObject({ files: filesSchema }))
    .query(async ({ ctx, input }) => {
      const previews = [];
      const each = withFiles(ctx.store, input, async function* (plan, { previewImport }) {
        yield* await previewImport(plan);
      });
      for await (const preview of each) previews.push(preview);
      return previews;
    }),

  /** Yields its progress, and so needs a streaming link. */
  import: writer
    .meta({ isStreamed: true })
    .input(
      inCollection.extend({
        files: filesSchema,
        id: z.string().optional(),
        settings: collectionSettingsSchema.default({}),
      }),
    )
    .mutation(({ ctx, input: { collection, files, id, settings } }) => {
      const { imports } = ctx.store;
      const named = [...(id ? [id] : []), ...(settings.fields ?? [])];
      return withFiles(ctx.store, { files, named }, async function* (plan, { ImportReader }) {
        const reader = new ImportReader(plan, {
          id,
          fields: settings.fields,
          existing: await existingCollection(ctx.store, collection),
        });
        const importId = await imports.begin();
        try {
          for await (const batch of reader.batches()) {
            await imports.append(importId, batchSchema.parse(batch));
            yield { stage: 'reading', ...reader.counts };
          }
          yield { stage: 'storing', ...reader.counts };
          await commitImport(ctx, {
            importId,
            collection,
            settings: { ...settings, fields: reader.fields },
            author: ctx.caller.name,
          });
        } finally {
          await imports.abort(importId);
        }
      });
    }),
});
