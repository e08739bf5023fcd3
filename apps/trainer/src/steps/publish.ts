import { decidePromotion } from '../promotion';
import type { StepContext } from '../step-context';
import type { Baseline } from './baseline';
import type { Evaluated } from './evaluate';

/** Stores the release, and promotes it if it won. Documents written during the run get their vectors first. */
export async function publish(step: StepContext, input: Baseline & Evaluated): Promise<object> {
  const { candidate, report, liveRelease, baseRelease } = input;
  const { promote } = step.settings;
  await step.awaitVectors(candidate);
  await step.store.runs.publish(step.run, {
    spec: candidate,
    report,
    decide: (live) =>
      decidePromotion({ promote, gate: report.gate, accepted: ['passed'], liveRelease, baseRelease }, live),
  });
  // The trainer's timer collects too, but only while no run is active, which on a busy installation may be never.
  await step.store.collectArtifacts();
  return {};
}
