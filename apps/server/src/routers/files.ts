import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import {
  artifactKeySchema,
  batchSchema,
  collectionNameSchema,
  collectionSettingsSchema,
  FILE_KINDS,
  type FileKind,
  idSchema,
  type ImportReport,
  LIMITS,
  storableTextSchema,
  TandemError,
} from '@tandem/contracts';
import type { ImportPlan } from '@tandem/formats';
import { pause } from '@tandem/runtime';
import type { Store } from '@tandem/store';
import { z } from 'zod';
import { requireArtifacts } from '../artifact-routes';
import { allowShape, commitImport } from '../commit-import';
import { destinationOf } from '../import-destination';
import { inCollection, requireReach, router, SHARED, writer } from '../trpc';

/** A name says what kind of file it is, and is never a path. */
const fileSchema = z.strictObject({
  name: storableTextSchema.max(200).regex(/^(?!\.+$)[^/\\:\0]+$/, 'must be the name of a file, without its folder'),
  key: artifactKeySchema,
  /** Without it, the kind is told from the file's name and columns. */
  kind: z.enum(FILE_KINDS).optional(),
});
const filesSchema = z
  .array(fileSchema)
  .max(LIMITS.uploadedFiles)
  .refine(
    (files) => new Set(files.map(({ name }) => name.toLowerCase())).size === files.length,
    'two files have one name',
  );

/** The last of an import's steps has its report. */
type ImportStep = Record<FileKind, number> & { stage: 'reading' | 'storing' | 'done'; report?: ImportReport };

/** The readers take files, so the uploads stand in a folder for as long as `work` takes. No message names that folder. */
async function* withFiles<T>(
  { artifacts }: Store,
  { files, named }: { files: z.infer<typeof filesSchema>; named?: string[] },
  work: (
    plan: ImportPlan,
    formats: typeof import('@tandem/formats'),
    unplaced: (text: string) => string,
  ) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const formats = await import('@tandem/formats');
  const folder = await mkdtemp(join(tmpdir(), 'tandem-upload-'));
  const unplaced = (text: string): string => text.replaceAll(folder + sep, '');
  const pathsOf = (kind?: FileKind): string[] =>
    files.filter((file) => file.kind === kind).map(({ name }) => join(folder, name));
  try {
    for (const { name, key } of files) await writeFile(join(folder, name), artifacts.stream(key));
    const stated = { documents: pathsOf('documents'), queries: pathsOf('queries'), qrels: pathsOf('judgments') };
    yield* work(await formats.planImport({ paths: pathsOf(), ...stated, named }), formats, unplaced);
  } catch (cause) {
    throw cause instanceof TandemError ? new TandemError(cause.code, unplaced(cause.message), { cause }) : cause;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Imports from files that were posted to `/artifacts`, read by the same code as the command line's. */
export const files = router({
  preview: writer
    .meta(SHARED)
    .input(z.strictObject({ files: filesSchema, collection: collectionNameSchema.optional() }))
    .query(async ({ ctx, input }) => {
      if (input.collection) requireReach(ctx.caller, input.collection);
      await requireArtifacts(ctx, input);
      const existing = input.collection ? await destinationOf(ctx.store, input.collection) : undefined;
      const each = withFiles(ctx.store, input, async function* (plan, { previewImport }) {
        yield* await previewImport(plan, existing);
      });
      return Array.fromAsync(each);
    }),

  /** Yields its progress and then its report, and so needs a streaming link. */
  import: writer
    .meta({ isStreamed: true })
    .input(
      inCollection.extend({
        files: filesSchema,
        id: idSchema.optional(),
        settings: collectionSettingsSchema.default({}),
        ...allowShape,
      }),
    )
    .mutation(async ({ ctx, input: { collection, files, id, settings, ...allowed } }) => {
      await requireArtifacts(ctx, { files, model: settings.model });
      const [{ imports }, owner] = [ctx.store, ctx.caller.keyHash];
      const named = [...(id ? [id] : []), ...(settings.fields ?? [])];
      return withFiles<ImportStep>(ctx.store, { files, named }, async function* (plan, { ImportReader }, unplaced) {
        const existing = await destinationOf(ctx.store, collection);
        const reader = new ImportReader(plan, { id, fields: settings.fields, existing });
        const importId = await imports.begin(owner);
        try {
          for await (const batch of reader.batches()) {
            await pause();
            await imports.use(importId, owner);
            await imports.append(importId, { ...batchSchema.parse(batch), source: reader.source });
            yield { stage: 'reading', ...reader.counts };
          }
          yield { stage: 'storing', ...reader.counts };
          const changes = await commitImport(ctx, {
            importId,
            collection,
            settings: existing ? settings : { ...settings, fields: reader.fields },
            idColumn: reader.idColumn,
            ...allowed,
          });
          const skipped = reader.skipped.map(({ reason, count, names }) => ({
            reason: unplaced(reason),
            count,
            names: names.map(unplaced),
          }));
          yield { stage: 'done', ...reader.counts, report: { ...changes, skipped } };
        } finally {
          await imports.abort(importId, owner);
        }
      });
    }),
});
