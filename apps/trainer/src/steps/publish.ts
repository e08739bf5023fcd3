import type { RunSettings } from '@tandem/contracts';
import type { StepContext } from '../step-context';
import type { Baseline } from './baseline';
import type { Evaluated } from './evaluate';

function decide(
  { liveRelease, report: { baseRelease, gate } }: Baseline & Evaluated,
  { promote }: RunSettings,
  live: number,
): { promoted: boolean; message: string } {
  if (promote !== 'auto')
    return { promoted: promote === 'always', message: `the run was started with --promote ${promote}` };
  if (live !== liveRelease) {
    return {
      promoted: false,
      message: `release ${live} went live during the run, which was compared with release ${baseRelease}`,
    };
  }
  return { promoted: gate.verdict === 'passed', message: gate.reason };
}

/** Stores the release, and promotes it if it won. Documents written during the run get their vectors first. */
export async function publish(step: StepContext, input: Baseline & Evaluated): Promise<object> {
  const { candidate, report } = input;
  await step.awaitVectors(candidate);
  await step.store.runs.publish(step.run, {
    spec: candidate,
    report,
    decide: (live) => decide(input, step.settings, live),
  });
  await step.store.collectArtifacts();
  return {};
}
