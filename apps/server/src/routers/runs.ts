import { setTimeout as sleep } from 'node:timers/promises';
import { isActive, learnedQueries, runSettingsSchema, TandemError } from '@tandem/contracts';
import { tuningRoles } from '@tandem/evaluation';
import { z } from 'zod';
import { inCollection, procedure, router } from '../trpc';

const POLL_MS = 200;

const inRun = z.strictObject({ runId: z.int32() });

export const runs = router({
  start: procedure
    .input(inCollection.extend(runSettingsSchema.shape))
    .mutation(async ({ ctx, input: { collection, ...settings } }) => {
      const { store } = ctx;
      const { id, live } = await store.collections.named(collection);
      const spec = await store.releases.spec(id, live);
      tuningRoles(collection, await store.judgments.judged(id), await learnedQueries(store.artifacts, spec));
      if (!spec.encoder)
        throw new TandemError('PRECONDITION_FAILED', `"${collection}" cannot be tuned: it has no model.`);
      const jobs = await ctx.jobs();
      const run = await store.runs.create(id, settings);
      await jobs.startRun(run.id);
      return run;
    }),

  get: procedure.input(inRun).query(({ ctx, input }) => ctx.store.runs.get(input.runId)),

  list: procedure
    .input(inCollection)
    .query(async ({ ctx: { store }, input }) => store.runs.list((await store.collections.named(input.collection)).id)),

  /** The run stops within a training step, on whichever trainer has it, and leaves no release. */
  cancel: procedure.input(inRun).mutation(async ({ ctx: { store }, input }) => {
    await store.runs.end(input.runId, 'cancelled');
    return store.runs.get(input.runId);
  }),

  /** Yields the run whenever it changes, until it ends. By then this server serves any release that it promoted. */
  onProgress: procedure.input(inRun).subscription(async function* ({ ctx: { store, catalog }, input, signal }) {
    for (let seen = ''; ; await sleep(POLL_MS, undefined, { signal })) {
      const run = await store.runs.get(input.runId);
      if (run.promoted) await catalog.synced((await store.collections.get(run.collectionId)).name);
      if (seen !== (seen = JSON.stringify(run))) yield run;
      if (!isActive(run.status)) return;
    }
  }),
});
