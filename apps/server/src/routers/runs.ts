import { setTimeout as sleep } from 'node:timers/promises';
import { isActive, isDamage, learnedQueries, runSettingsSchema } from '@tandem/contracts';
import { tuningRoles } from '@tandem/evaluation';
import { z } from 'zod';
import { inCollection, pageShape, requireReach, SHARED, admin, writer, router } from '../trpc';

const POLL_MS = 200;

const inRun = z.strictObject({ runId: z.int32() });

/** A run is as private as its collection. */
const onRun = (procedure: typeof writer): ReturnType<typeof procedure.input<typeof inRun>> =>
  procedure
    .meta(SHARED)
    .input(inRun)
    .use(async ({ ctx: { store, caller }, input, next }) => {
      requireReach(caller, (await store.collections.get((await store.runs.get(input.runId)).collectionId)).name);
      return next();
    });

export const runs = router({
  start: admin
    .input(inCollection.extend(runSettingsSchema.shape))
    .mutation(async ({ ctx, input: { collection, ...settings } }) => {
      const { store } = ctx;
      const { id, live } = await store.collections.named(collection);
      const spec = await store.releases.spec(id, live);
      // This only refuses early what cannot be tuned, so damage to the live release must not stop it.
      const learned = await learnedQueries(store.artifacts, spec).catch((error: unknown) => {
        if (!isDamage(error)) throw error;
        return new Set<string>();
      });
      tuningRoles(collection, await store.judgments.judged(id), learned, {
        ...settings,
        hasEncoder: spec.encoder !== null,
      });
      const jobs = await ctx.jobs();
      const run = await store.runs.create(id, settings);
      await jobs.startRun(run.id);
      return run;
    }),

  get: onRun(writer).query(({ ctx, input }) => ctx.store.runs.get(input.runId)),

  list: writer
    .input(inCollection.extend({ before: z.int32().optional(), limit: pageShape.limit.unwrap().optional() }))
    .query(async ({ ctx: { store }, input }) =>
      store.runs.list((await store.collections.named(input.collection)).id, input),
    ),

  /** The run stops within a training step, on whichever trainer has it, and leaves no release. */
  cancel: onRun(admin).mutation(async ({ ctx: { store }, input }) => {
    await store.runs.end(input.runId, 'cancelled');
    return store.runs.get(input.runId);
  }),

  /** Yields the run whenever it changes, until it ends. By then this server serves any release that it promoted. */
  onProgress: onRun(writer).subscription(async function* ({ ctx: { store, catalog }, input, signal }) {
    for (let seen = ''; ; await sleep(POLL_MS, undefined, { signal })) {
      const run = await store.runs.get(input.runId);
      if (run.promoted) await catalog.synced((await store.collections.get(run.collectionId)).name);
      if (seen !== (seen = JSON.stringify(run))) yield run;
      if (!isActive(run.status)) return;
    }
  }),
});
