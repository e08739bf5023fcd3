import { idsOf } from '@tandem/contracts';
import { crossValidate, ndcgAt10 } from '@tandem/evaluation';
import { calibrateRange, dbsfFixed, rankBlend } from '@tandem/fusion';
import { type ScoreRanges, UNTUNED_RANGES } from '@tandem/search';
import type { Fitter, RetrievedQuery } from './fitter';

function rangesOf(queries: RetrievedQuery[]): ScoreRanges {
  const rangeOf = (side: keyof ScoreRanges): [number, number] =>
    calibrateRange(queries.flatMap(({ candidates }) => candidates[side].top.map(({ score }) => score))) ??
    UNTUNED_RANGES[side];
  return { dense: rangeOf('dense'), lexical: rangeOf('lexical') };
}

export const dbsfFixedFitter: Fitter<ScoreRanges> = async ({ retrieved }) => {
  const queries = await retrieved();
  const heldOut = await crossValidate(queries, async (fitted) => {
    const ranges = rangesOf(fitted);
    return ({ candidates, grades }) => ndcgAt10(idsOf(rankBlend(dbsfFixed(candidates, ranges))), grades);
  });
  return { state: rangesOf(queries), heldOut };
};
