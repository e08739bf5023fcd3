import { sum } from '@tandem/lists';

export function softmax(values: readonly number[]): number[] {
  const largest = Math.max(...values);
  const powers = values.map((value) => Math.exp(value - largest));
  const total = sum(powers);
  return powers.map((power) => power / total);
}

/** What the head should predict, from a query's nDCG@10 at each alpha. The paper's temperature is 1. */
export function qdapTarget(curve: readonly number[], temperature: number): number[] {
  return softmax(curve.map((ndcg) => ndcg / temperature));
}
