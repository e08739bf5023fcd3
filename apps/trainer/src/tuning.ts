import type { Step } from '@tandem/contracts';
import type { JobContext } from './job-context';
import { RunContext, type RunState } from './run-context';
import { baseline } from './steps/baseline';
import { embed } from './steps/embed';
import { evaluate } from './steps/evaluate';
import { fineTuneEncoder } from './steps/fine-tune';
import { fitFields } from './steps/fit-fields';
import { fitFusion } from './steps/fit-fusion';
import { fitRanker } from './steps/fit-ranker';
import { mine, mineShard } from './steps/mine';
import { publish } from './steps/publish';

/** A tuning run, in order. Each step reads what the earlier ones returned, adds to it, and can be run again. */
const STEPS: Record<Step, (run: RunContext) => Promise<Partial<RunState>>> = {
  baseline,
  mine,
  'fine-tune': fineTuneEncoder,
  embed,
  'fit-fields': fitFields,
  'fit-fusion': fitFusion,
  'fit-ranker': fitRanker,
  evaluate,
  publish,
};

export async function runStep(name: Step | 'mine-shard', job: JobContext): Promise<unknown> {
  const run = await RunContext.open(job, name === 'mine-shard' ? 'mine' : name);
  try {
    return name === 'mine-shard' ? await mineShard(run) : { ...run.state, ...(await STEPS[name](run)) };
  } finally {
    await run.close();
  }
}
