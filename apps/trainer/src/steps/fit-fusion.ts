import { type Device, type Random, seededRandom } from '@tandem/compute';
import { type EncoderSpec, idsOf, type Method } from '@tandem/contracts';
import { Encoder, storeWeights } from '@tandem/dense';
import { crossValidate, foldsOf, type HeldOutScores, ndcgAt10 } from '@tandem/evaluation';
import {
  alphaCurve,
  ALPHAS,
  calibrateRange,
  type Candidates,
  dbsfFixed,
  fitAlpha,
  leserCandidates,
  rankBlend,
} from '@tandem/fusion';
import { maxBy, mean } from '@tandem/lists';
import { alphaLogits, type AlphaPredictor, encodePredictor, mostLikelyAlpha } from '@tandem/qdap';
import { rankBatch, type Searcher } from '@tandem/search';
import { fitQdapL, fitQdapS } from '@tandem/training';
import type { RunContext, RunQuery, RunState } from '../run-context';
import { ENCODER_BUDGET_SHARE } from './fine-tune';

/** The paper's target, and a sharper one. */
const TEMPERATURES = [1, 0.1];

type Fitted = RunQuery & { input: Float32Array; candidates: Candidates; curve: number[]; leserCurve: number[] };
type Scores = Partial<Record<Method, HeldOutScores>>;

/** The queries with their curves, and their scores under the methods that have nothing to fit. */
async function retrieve(
  run: RunContext,
  searcher: Searcher,
  all: RunQuery[],
): Promise<{ queries: Fitted[]; scores: Scores }> {
  const fixed: Method[] = searcher.parts.dense ? ['bm25', 'dense', 'rrf', 'dbsf', ...run.fuzzyMethods(all)] : ['bm25'];
  const scores: Scores = Object.fromEntries(fixed.map((method) => [method, []]));
  const queries: Fitted[] = [];
  for await (const batch of run.batches(searcher, all, { from: 0, to: 0.15 })) {
    for (const method of fixed)
      scores[method]!.push(...(await rankBatch(method, batch)).map(({ ranking, grades }) => ndcgAt10(ranking, grades)));
    if (!searcher.parts.dense) continue;
    const vectors = await batch.retrieval.vectors();
    (await batch.retrieval.candidates()).forEach((candidates, i) => {
      const query = batch.queries[i];
      const [curve, leserCurve] = [candidates, leserCandidates(candidates)].map((each) =>
        alphaCurve(each, query.grades),
      );
      queries.push({ ...query, input: vectors[i], candidates, curve, leserCurve });
    });
  }
  return { queries, scores };
}

function predictedScore(predictor: AlphaPredictor, input: Float32Array, curve: number[]): number {
  return curve[ALPHAS.indexOf(mostLikelyAlpha(alphaLogits(predictor, input)))];
}

/** The temperature is part of the fit, so it is chosen within `queries`, and on none that the fit is later scored on. */
async function fitWithBestTemperature(
  shared: { device: Device; random: Random },
  queries: Fitted[],
): Promise<Awaited<ReturnType<typeof fitQdapS>> & { temperature: number }> {
  const [{ fitted, held } = { fitted: queries, held: [] }] = foldsOf(queries);
  const tries = [];
  for (const temperature of TEMPERATURES)
    tries.push({ temperature, ...(await fitQdapS({ ...shared, queries: fitted, temperature })) });
  const { temperature } = maxBy(tries, ({ predictor }) =>
    mean(held.map(({ input, curve }) => predictedScore(predictor, input, curve))),
  );
  return { temperature, ...(await fitQdapS({ ...shared, queries, temperature })) };
}

/** QDAP-L is too dear to fit for every fold, so the one that is kept has not seen the first, and is scored there. */
async function fitQdaps(
  run: RunContext,
  encoder: EncoderSpec,
  queries: Fitted[],
): Promise<{ models: Pick<RunState['candidate'], 'qdapS' | 'qdapL'>; scores: Scores }> {
  const { artifacts } = run.store;
  const shared = { device: await run.device(), random: seededRandom(run.settings.seed) };
  const [{ fitted, held } = { fitted: queries, held: [] }] = foldsOf(queries);
  const first = await fitWithBestTemperature(shared, fitted);
  const { temperature } = first;
  const smallScores = await crossValidate(queries, async (others, fold) => {
    await run.report(0.2, 'QDAP-S');
    const { predictor } = fold === 0 ? first : await fitWithBestTemperature(shared, others);
    return ({ input, curve }) => predictedScore(predictor, input, curve);
  });
  const small = await fitQdapS({ ...shared, queries, temperature });

  const checkpoint = await run.checkpoint(encoder);
  const tokens = await checkpoint.tokenizer.queries(fitted.map(({ text }) => text));
  const large = await fitQdapL({
    ...shared,
    checkpoint,
    queries: fitted.map(({ curve }, i) => ({ input: tokens[i], curve })),
    temperature,
    head: first.head,
    budgetMs: run.state.budgetMinutes * 60_000 * (1 - ENCODER_BUDGET_SHARE),
    onStep: (fraction) => run.report(0.3 + 0.7 * fraction, 'QDAP-L'),
  });
  const second = run.owned(new Encoder({ ...checkpoint, weights: large.weights }, encoder));
  const vectors = await second.embedQueries(held.map(({ text }) => text));
  const largeScores = new Map(
    held.map((query, i) => [query, predictedScore(large.predictor, vectors[i], query.curve)]),
  );
  return {
    models: {
      qdapS: { head: await artifacts.put(encodePredictor(small.predictor)) },
      qdapL: {
        head: await artifacts.put(encodePredictor(large.predictor)),
        encoder: await storeWeights(artifacts, encoder, large.weights),
      },
    },
    scores: { 'qdap-s': smallScores, 'qdap-l': queries.map((query) => largeScores.get(query) ?? null) },
  };
}

/**
 * Fits the alphas, ranges and QDAP on queries that the encoder did not train on, and scores each method on queries that
 * its fit did not see. Synthetic queries reuse the corpus's words, which would mislead every one of these.
 */
export async function fitFusion(run: RunContext): Promise<Partial<RunState>> {
  const { encoder, candidate, data } = run.state;
  if (data.synthetic) return { heldOut: {} };
  const { searcher } = await run.release(candidate);
  const { queries, scores } = await retrieve(run, searcher, await run.fusionQueries());
  if (!encoder) return { heldOut: scores, candidate: { ...candidate, alpha: 0 } };

  const alphaOf = (kind: 'curve' | 'leserCurve', fitted = queries): number =>
    fitAlpha(fitted.map((query) => query[kind]));
  const validated = (kind: 'curve' | 'leserCurve'): Promise<HeldOutScores> =>
    crossValidate(queries, async (fitted) => {
      const bin = ALPHAS.indexOf(alphaOf(kind, fitted));
      return (query) => query[kind][bin];
    });
  const rangesOf = (fitted: Fitted[]): typeof candidate.ranges => {
    const rangeOf = (side: keyof Candidates): [number, number] =>
      calibrateRange(fitted.flatMap(({ candidates }) => candidates[side].top.map(({ score }) => score))) ??
      candidate.ranges[side];
    return { dense: rangeOf('dense'), lexical: rangeOf('lexical') };
  };
  const qdaps = await fitQdaps(run, encoder, queries);
  return {
    candidate: {
      ...candidate,
      alpha: alphaOf('curve'),
      leserAlpha: alphaOf('leserCurve'),
      ranges: rangesOf(queries),
      ...qdaps.models,
    },
    heldOut: {
      ...scores,
      static: await validated('curve'),
      leser: await validated('leserCurve'),
      'dbsf-fixed': await crossValidate(queries, async (fitted) => {
        const ranges = rangesOf(fitted);
        return ({ candidates, grades }) => ndcgAt10(idsOf(rankBlend(dbsfFixed(candidates, ranges))), grades);
      }),
      ...qdaps.scores,
    },
  };
}
