import { collectionSettingsSchema, reaches } from '@tandem/contracts';
import { awaitVectors, embeddingProgress } from '@tandem/store';
import { z } from 'zod';
import { requireArtifacts } from '../artifact-routes';
import { completeSettings, firstRelease, settingsOf } from '../first-release';
import { inCollection, SHARED, admin, reader, writer, router } from '../trpc';

export const collections = router({
  list: reader
    .meta(SHARED)
    .query(async ({ ctx }) =>
      (await ctx.store.collections.list())
        .filter(({ name }) => reaches(ctx.caller, name))
        .map(({ name, seq, live }) => ({ name, seq, live })),
    ),

  get: reader.input(inCollection).query(async ({ ctx: { store }, input }) => {
    const { id, name, seq, live, history, logDays } = await store.collections.named(input.collection);
    const spec = await store.releases.spec(id, live);
    const space = await store.spaces.find(id, spec);
    const vectors = spec.encoder && {
      isCurrent: (space?.embeddedSeq ?? 0) >= seq,
      rows: space?.rowCount ?? 0,
      isApproximate: Boolean(space?.graph),
      error: space?.error ?? undefined,
    };
    return {
      name,
      seq,
      live,
      previous: history.at(-1),
      method: spec.method,
      logDays,
      vectors,
      settings: settingsOf(spec),
      counts: await store.collections.counts(id),
    };
  }),

  create: writer.input(inCollection.extend(collectionSettingsSchema.shape)).mutation(async ({ ctx, input }) => {
    const { store } = ctx;
    await requireArtifacts(ctx, { model: input.model });
    const spec = await firstRelease(store.artifacts, await completeSettings(input, []));
    await store.collections.create(input.collection, spec);
    return settingsOf(spec);
  }),

  /** Keys that were limited to it lose its name: at once on this server, and within a second on the others. */
  delete: admin.input(inCollection).mutation(async ({ ctx: { store, catalog, access }, input }) => {
    await store.collections.delete((await store.collections.named(input.collection)).id);
    await access.reload();
    await catalog.forget(input.collection);
  }),

  /** Returns when this server finds everything written so far, by keyword or by vector too. */
  wait: reader
    .input(inCollection.extend({ stage: z.enum(['keyword', 'vector']).default('vector') }))
    .query(async ({ ctx: { store, catalog }, input, signal }) => {
      const collection = await store.collections.named(input.collection);
      const spec = await store.releases.spec(collection.id, collection.live);
      if (input.stage === 'vector') await awaitVectors(store, collection, spec, signal);
      await (input.stage === 'vector' ? catalog.synced(input.collection) : catalog.written(input.collection));
      return { seq: collection.seq };
    }),

  /**
   * Follows the embedding of everything written so far, and ends when it is done. For the live release it waits for a
   * trainer to come. For one that is named, as before a promotion, it fails if none is running.
   */
  onEmbedding: reader.input(inCollection.extend({ release: z.int32().optional() })).subscription(async function* ({
    ctx: { store },
    input,
    signal,
  }) {
    const collection = await store.collections.named(input.collection);
    const spec = await store.releases.spec(collection.id, input.release ?? collection.live);
    yield* embeddingProgress(store, collection, spec, signal, { needsTrainer: input.release !== undefined });
  }),
});
