import { alphaCurve, leserCandidates } from '@tandem/fusion';
import type { Fitter } from './fitter';
import { bestAlpha } from './static';

export const leserFitter: Fitter<{ alpha: number }> = async ({ retrieved }) =>
  bestAlpha(
    (await retrieved()).map((query) => ({
      ...query,
      curve: alphaCurve(leserCandidates(query.candidates), query.grades),
    })),
  );
