import type { RunSettings } from '@tandem/contracts';
import type { RunContext, RunState } from '../run-context';

function decide(
  { liveRelease, report: { baseRelease, gate } }: RunState,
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
export async function publish(run: RunContext): Promise<Partial<RunState>> {
  const { candidate, report } = run.state;
  await run.awaitVectors(candidate.encoder);
  await run.store.runs.publish(run.record, {
    spec: candidate,
    report,
    decide: (live) => decide(run.state, run.settings, live),
  });
  await run.store.collectArtifacts();
  return {};
}
