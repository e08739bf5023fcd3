import { crossValidate, foldsOf } from '@tandem/evaluation';
import { ALPHAS } from '@tandem/fusion';
import { maxBy, mean } from '@tandem/lists';
import { alphaLogits, type AlphaPredictor, encodePredictor, mostLikelyAlpha } from '@tandem/qdap';
import type { QdapSState } from '@tandem/search';
import { fitQdapS } from '../fit-qdap';
import type { FitContext, Fitter, RetrievedQuery } from './fitter';

/** The paper's target, and a sharper one. */
const TEMPERATURES = [1, 0.1];

type Head = Awaited<ReturnType<typeof fitQdapS>> & { temperature: number };
type Fold = { fitted: RetrievedQuery[]; held: RetrievedQuery[] };

export function predictedScore(predictor: AlphaPredictor, vector: Float32Array, curve: number[]): number {
  return curve[ALPHAS.indexOf(mostLikelyAlpha(alphaLogits(predictor, vector)))];
}

function firstFoldOf(queries: RetrievedQuery[]): Fold {
  return foldsOf(queries)[0] ?? { fitted: queries, held: [] };
}

async function fitHead({ device, random }: FitContext, fitted: RetrievedQuery[], temperature: number): Promise<Head> {
  const queries = fitted.map(({ vector, curve }) => ({ input: vector, curve }));
  return { temperature, ...(await fitQdapS({ device: await device(), random, queries, temperature })) };
}

/** The temperature is part of the fit, so it is chosen within `queries`, and on none that the fit is later scored on. */
async function fitWithBestTemperature(context: FitContext, queries: RetrievedQuery[]): Promise<Head> {
  const { fitted, held } = firstFoldOf(queries);
  const tries = [];
  for (const temperature of TEMPERATURES) tries.push(await fitHead(context, fitted, temperature));
  const { temperature } = maxBy(tries, ({ predictor }) =>
    mean(held.map(({ vector, curve }) => predictedScore(predictor, vector, curve))),
  );
  return fitHead(context, queries, temperature);
}

const firstHeads = new WeakMap<RetrievedQuery[], Promise<Head>>();

/** The first fold, and the head that was fitted without it. It is fitted once, since QDAP-L starts from it too. */
export async function firstFoldHead(context: FitContext): Promise<Fold & Head> {
  const queries = await context.retrieved();
  const fold = firstFoldOf(queries);
  return {
    ...fold,
    ...(await firstHeads.getOrInsertComputed(queries, () => fitWithBestTemperature(context, fold.fitted))),
  };
}

export const qdapSFitter: Fitter<QdapSState> = async (context) => {
  const queries = await context.retrieved();
  const first = await firstFoldHead(context);
  const heldOut = await crossValidate(queries, async (fitted, fold) => {
    await context.report(0);
    const { predictor } = fold === 0 ? first : await fitWithBestTemperature(context, fitted);
    return ({ vector, curve }) => predictedScore(predictor, vector, curve);
  });
  const { predictor } = await fitHead(context, queries, first.temperature);
  return { state: { head: await context.artifacts.put(encodePredictor(predictor)) }, heldOut };
};
