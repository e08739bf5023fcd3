import { type Gate, signed, type SplitReport } from '@tandem/contracts';

/** A t-test on fewer than this takes two equal losses for certainty. */
const MIN_QUERIES = 5;

/** Whether a candidate may replace the live release, from queries that chose nothing about it. */
export function gate(dev: SplitReport | undefined, live: number): Gate {
  if (!dev) {
    const reason =
      'the gain is unproven, since no real judgments were there to test it on (a test split is only ever reported). ' +
      'Try the release, and promote it if you like it';
    return { verdict: 'unproven', reason };
  }
  const { comparison, control, segments, queries } = dev;
  const { gain, low, high } = comparison;
  const evidence = `nDCG@10 ${signed(gain)}, 95% interval ${signed(low)} to ${signed(high)}, on ${queries} dev queries`;
  if (low <= 0) {
    const problem = gain > 0 ? `its lead over release ${live} could be chance` : `it does not beat release ${live}`;
    return { verdict: 'failed', reason: `${problem} (${evidence})` };
  }
  // Shuffled labels still reward a ranking that always shows the most often judged documents.
  if (control.low <= 0 || control.gain < gain / 2) {
    const reason = "it does about as well on other queries' judgments as on each query's own. Check that the ids match";
    return { verdict: 'failed', reason };
  }
  const harmed = segments.find(
    ({ kind, queries, comparison }) => kind === 'language' && queries >= MIN_QUERIES && comparison.high < 0,
  );
  if (!harmed) return { verdict: 'passed', reason: `it beats release ${live} (${evidence})` };
  const harm = `nDCG@10 ${signed(harmed.comparison.gain)} on ${harmed.queries} dev queries`;
  return { verdict: 'failed', reason: `it is worse than release ${live} in the language ${harmed.name} (${harm})` };
}
