import studentCdf from '@stdlib/stats-base-dists-t-cdf';
import studentQuantile from '@stdlib/stats-base-dists-t-quantile';
import type { Comparison } from '@tandem/contracts';
import { mean, sum } from '@tandem/lists';

/** A paired t-test on each query's score, from 0 to 1, under two systems. */
export function compare(candidate: readonly number[], baseline: readonly number[]): Comparison {
  const differences = candidate.map((score, i) => score - baseline[i]);
  const gain = mean(differences);
  const freedom = differences.length - 1;
  if (freedom < 1) return { gain, low: -1, high: 1, p: 1 };
  const error = Math.sqrt(sum(differences.map((difference) => (difference - gain) ** 2)) / freedom / (freedom + 1));
  const reach = studentQuantile(0.975, freedom) * error;
  const p = gain === 0 ? 1 : 2 * studentCdf(-Math.abs(gain) / error, freedom);
  return { gain, low: gain - reach, high: gain + reach, p };
}
