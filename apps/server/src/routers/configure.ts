import { configureSettingsSchema } from '@tandem/contracts';
import { requireArtifacts } from '../artifact-routes';
import { planConfigure } from '../configured-release';
import { admin, inCollection } from '../trpc';

/** Queues a run that builds an index with other fields, another language or another model, beside the live one. */
export const configure = admin
  .input(inCollection.extend(configureSettingsSchema.shape))
  .mutation(async ({ ctx, input: { collection: name, ...settings } }) => {
    const { store } = ctx;
    const collection = await store.collections.named(name);
    await requireArtifacts(ctx, { model: settings.model });
    const plan = await planConfigure(store, collection, settings);
    const jobs = await ctx.jobs();
    const run = await store.runs.createConfigure(collection.id, settings, plan);
    await jobs.startRun(run.id, run.kind);
    return run;
  });
