import type { Gate } from '@tandem/contracts';

/** This goes before any figure, since a gain on the test split proves nothing if the gate failed. */
export function verdictLine({ verdict, reason }: Gate): string {
  return `Gate ${verdict}: ${reason}.`;
}

interface EndedRun {
  release: number | null;
  promoted: boolean | null;
  message: string | null;
  gate?: Gate;
}

/** What became of a run's release, and why if the gate did not decide that. */
export function releaseFate({ release, promoted, message, gate }: EndedRun, live: 'is live' | 'went live'): string {
  return `Release ${release} ${promoted ? live : 'was not promoted'}${message === gate?.reason ? '' : `: ${message}`}.`;
}
