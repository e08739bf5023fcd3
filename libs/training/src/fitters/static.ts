import type { JudgedQuery } from '@tandem/contracts';
import { crossValidate } from '@tandem/evaluation';
import { ALPHAS, fitAlpha } from '@tandem/fusion';
import type { Fit, Fitter } from './fitter';

/** The one alpha that is best for all the queries, each with its nDCG@10 at every alpha. */
export async function bestAlpha(queries: (JudgedQuery & { curve: number[] })[]): Promise<Fit<{ alpha: number }>> {
  const alphaOf = (fitted: typeof queries): number => fitAlpha(fitted.map(({ curve }) => curve));
  const heldOut = await crossValidate(queries, async (fitted) => {
    const bin = ALPHAS.indexOf(alphaOf(fitted));
    return ({ curve }) => curve[bin];
  });
  return { state: { alpha: alphaOf(queries) }, heldOut };
}

export const staticFitter: Fitter<{ alpha: number }> = async ({ retrieved }) => bestAlpha(await retrieved());
