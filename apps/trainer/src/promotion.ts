import type { Gate, RunSettings } from '@tandem/contracts';

interface Candidate {
  promote: RunSettings['promote'];
  gate: Gate;
  /** The gate's verdicts on which `auto` promotes. */
  accepted: Gate['verdict'][];
  /** The release that was live when the run began, and the one that the candidate was compared with. */
  liveRelease: number;
  baseRelease: number;
}

/** Whether a run's release goes live in place of `live`, and why. */
export function decidePromotion(
  { promote, gate, accepted, liveRelease, baseRelease }: Candidate,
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
  return { promoted: accepted.includes(gate.verdict), message: gate.reason };
}
