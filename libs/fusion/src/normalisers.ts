import type { Scored } from '@tandem/contracts';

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
