import type { Scored } from '@tandem/contracts';
import { mean, sum } from '@tandem/lists';

/** Puts one list's scores on a scale that other lists share. */
export type Normaliser = (list: readonly Scored[]) => Scored[];

const RRF_K = 60;

/** `(s - min)/(max - min)`. A single or constant list gives 1 if its score is positive, and otherwise 0. */
export const minMax: Normaliser = (list) => {
  const min = list.reduce((least, { score }) => Math.min(least, score), Infinity);
  const max = list.reduce((most, { score }) => Math.max(most, score), -Infinity);
  return list.map(({ id, score }) => ({ id, score: max > min ? (score - min) / (max - min) : Number(max > 0) }));
};

/** `1/(60 + rank)`, for a list that is sorted best first (Cormack et al., 2009). */
export const reciprocalRank: Normaliser = (list) => list.map(({ id }, i) => ({ id, score: 1 / (RRF_K + i + 1) }));

/** Min-max with the least score that the retriever could give in place of the least that it did (Bruch et al., 2023). */
export function theoreticalMinMax(min: number): Normaliser {
  return (list) => {
    const max = list.reduce((most, { score }) => Math.max(most, score), min);
    return list.map(({ id, score }) => ({ id, score: max > min ? (score - min) / (max - min) : 0 }));
  };
}

/** `0.5 + (s - mean)/(6 * sd)`, as in Qdrant's DBSF: the sample deviation, no clamping, and 0.5 for a constant list. */
export const distribution: Normaliser = (list) => {
  const centre = mean(list.map(({ score }) => score));
  const deviation = Math.sqrt(sum(list.map(({ score }) => (score - centre) ** 2)) / (list.length - 1));
  const isConstant = list.every(({ score }) => score === list[0].score);
  return list.map(({ id, score }) => ({
    id,
    score: isConstant || !deviation ? 0.5 : 0.5 + (score - centre) / (6 * deviation),
  }));
};

/** Mazzeschi's DBSF: one range for each retriever, so that the best of a poor list is not lifted to 1. */
export function fixedRange([low, high]: readonly [number, number]): Normaliser {
  return (list) => list.map(({ id, score }) => ({ id, score: (score - low) / (high - low) }));
}

/** The 1st and 99th percentiles of a retriever's scores over sample queries, if they make a range. */
export function calibrateRange(scores: readonly number[]): [number, number] | undefined {
  const sorted = Float64Array.from(scores).sort();
  const [low, high] = [0.01, 0.99].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  return high > low ? [low, high] : undefined;
}
