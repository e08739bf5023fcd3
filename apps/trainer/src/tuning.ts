import type { Step } from '@tandem/contracts';
import { WaitingChildrenError } from 'bullmq';
import { unloadDocumentEncoder } from './document-encoder';
import type { JobContext } from './job-context';
import { LoadedCollection } from './loaded-collection';
import { StepChain } from './step-chain';
import { StepContext } from './step-context';
import { type Baseline, baseline } from './steps/baseline';
import { embed } from './steps/embed';
import { evaluate } from './steps/evaluate';
import { fineTuneEncoder } from './steps/fine-tune';
import { fitFields } from './steps/fit-fields';
import { fitFusion, fitRanker } from './steps/fit-methods';
import { mine, mineShard } from './steps/mine';
import { publish } from './steps/publish';

/** A tuning run, in order. Each step can be run again. */
const STEPS = new StepChain()
  .add('baseline', baseline)
  .add('mine', mine)
  .add('fine-tune', fineTuneEncoder)
  .add('embed', embed)
  .add('fit-fields', fitFields)
  .add('fit-fusion', fitFusion)
  .add('fit-ranker', fitRanker)
  .add('evaluate', evaluate)
  .add('publish', publish);

/** A shard is given the results so far. A step finds them among its children's, of which the others are its shards. */
async function resultsSoFar(job: JobContext): Promise<object> {
  return job.job.data.state ?? (await job.results<Partial<Baseline> | null>()).find((result) => result?.base) ?? {};
}

export async function runStep(name: Step | 'mine-shard', job: JobContext): Promise<unknown> {
  const { runId, shard, sharded } = job.job.data;
  await using step = new StepContext(
    job,
    await job.store.runs.get(runId!, 'tune'),
    name === 'mine-shard' ? 'mine' : name,
  );
  try {
    if (!shard && !sharded) await step.report(0);
    // An encoder that the embedding shards left on a GPU would take memory from training.
    await unloadDocumentEncoder();
    const handed = await resultsSoFar(job);
    if (name === 'mine-shard') return await mineShard(step, handed as Baseline);
    if (name === 'publish') await LoadedCollection.unload();
    return await STEPS.run(name, step, handed);
  } catch (error) {
    if (!(error instanceof WaitingChildrenError)) await LoadedCollection.unload();
    throw error;
  }
}
