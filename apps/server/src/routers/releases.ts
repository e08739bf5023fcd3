import { methodsOf } from '@tandem/search';
import { awaitVectors, type Collection, rollbackTarget } from '@tandem/store';
import { z } from 'zod';
import { type Context, inCollection, reader, admin, writer, router } from '../trpc';

/** A release goes live only once its vectors have caught up with the documents, and it and its method have been seen to load. */
async function prepare(
  { store, catalog }: Context,
  collection: Collection,
  number: number,
  signal?: AbortSignal,
): Promise<void> {
  const spec = await store.releases.spec(collection.id, number);
  await awaitVectors(store, collection, spec, signal, { needsTrainer: true });
  await (
    await catalog.written(collection.name)
  ).use(async ({ parts: { methods } }) => {
    await methods.loadPending();
    methods.get(spec.method);
  }, number);
}

export const releases = router({
  list: writer.input(inCollection).query(async ({ ctx: { store }, input }) => {
    const { id, live } = await store.collections.named(input.collection);
    return (await store.releases.list(id)).map((release) => ({ ...release, live: release.number === live }));
  }),

  /** What each release can rank by, without the reports. */
  methods: reader.input(inCollection).query(async ({ ctx: { store }, input }) => {
    const { id, live } = await store.collections.named(input.collection);
    return (await store.releases.list(id)).map(({ number, spec }) => ({
      number,
      live: number === live,
      method: spec.method,
      methods: methodsOf(spec),
    }));
  }),

  promote: admin.input(inCollection.extend({ release: z.int32() })).mutation(async ({ ctx, input, signal }) => {
    const collection = await ctx.store.collections.named(input.collection);
    await prepare(ctx, collection, input.release, signal);
    await ctx.store.releases.promote(collection.id, input.release, signal);
    await ctx.catalog.synced(collection.name);
    return { live: input.release };
  }),

  /** `release` is the target that the caller saw. With it, a call that is repeated or out of date changes nothing. */
  rollback: admin
    .input(inCollection.extend({ release: z.int32().optional() }))
    .mutation(async ({ ctx, input, signal }) => {
      const collection = await ctx.store.collections.named(input.collection);
      const live = rollbackTarget(collection, input.release);
      await prepare(ctx, collection, live, signal);
      await ctx.store.releases.rollBack(collection.id, live, signal);
      await ctx.catalog.synced(collection.name);
      return { live };
    }),
});
