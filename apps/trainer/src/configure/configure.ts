// A configure run: index -> embed -> evaluate -> publish. The live release goes on serving from its own index throughout.
import { type Engine, openEngine } from '@tandem/engines';
import type { ConfigureRun } from '@tandem/store';
import type { JobContext } from '../job-context';
import { decidePromotion } from '../promotion';
import { buildIndex, buildVectors } from './build-index';
import { compareWithBase } from './compare';

async function runSteps(context: JobContext, engine: Engine, run: ConfigureRun): Promise<void> {
  const { store } = context;
  const { spec, baseRelease, changes, dropped } = run.plan;
  const replica = await buildIndex(context, engine, run);
  const texts = await buildVectors(context, run);
  const report = await compareWithBase(context, engine, run, replica);

  // Documents written during the run get their vectors before the release can go live.
  await context.report({ step: 'publish', fraction: 0 });
  await context.awaitVectors(run.collectionId, spec, 'publish');
  const [{ promote }, { gate }] = [run.settings, report];
  await store.runs.publish(run, {
    spec,
    report: { ...report, index: { changes, dropped, texts } },
    decide: (live) =>
      decidePromotion({ promote, gate, accepted: ['passed', 'unproven'], liveRelease: baseRelease, baseRelease }, live),
  });
  await engine.collect(store.indexes.inUse);
}

/** Every step keeps what it has done, so a job that is run again resumes. */
export async function configure(context: JobContext): Promise<void> {
  const { store, services, job } = context;
  const run = await store.runs.get(job.data.runId!, 'configure');
  const engine = await openEngine(services, store.installation);
  await runSteps(context, engine, run).finally(() => engine.close());
}
