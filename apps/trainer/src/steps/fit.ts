import { seededRandom } from '@tandem/compute';
import { type JudgedQuery, learnedQueries, maxBy, mean, putJson, type ReleaseSpec } from '@tandem/contracts';
import { storeWeights } from '@tandem/dense';
import { queryKey } from '@tandem/evaluation';
import { alphaCurve, ALPHAS, fitAlpha, mixOf } from '@tandem/fusion';
import { encodePredictor, predictAlpha } from '@tandem/qdap';
import type { Searcher } from '@tandem/search';
import { fitQdapL, fitQdapS } from '@tandem/training';
import type { RunContext, RunState } from '../run-context';
import { ENCODER_BUDGET_SHARE } from './fine-tune';

/** The paper's target, and a sharper one. Dev chooses. */
const TEMPERATURES = [1, 0.1];

export async function curvesOf(
  run: RunContext,
  searcher: Searcher,
  queries: JudgedQuery[],
  range: { from: number; to: number },
): Promise<{ input: Float32Array; curve: number[] }[]> {
  const curves = [];
  for await (const { vector, candidates, grades } of run.retrieve(searcher, queries, range)) {
    curves.push({ input: vector, curve: alphaCurve(mixOf(candidates), grades) });
  }
  return curves;
}

/** Fits `static`, QDAP-S and QDAP-L on queries that the encoder did not train on. */
export async function fit(run: RunContext): Promise<Partial<RunState>> {
  const { artifacts } = run.store;
  const { base, encoder } = run.state;
  const roles = await run.roles();
  const bare: ReleaseSpec = { ...base, encoder, method: 'static', qdapS: undefined, qdapL: undefined };
  const { searcher } = await run.release(bare);
  const queries = await curvesOf(run, searcher, roles.fusion, { from: 0, to: 0.1 });
  const dev = await curvesOf(run, searcher, roles.dev, { from: 0.1, to: 0.2 });
  const shared = { device: await run.device(), random: seededRandom(run.settings.seed) };

  const tries = [];
  for (const temperature of TEMPERATURES)
    tries.push({ temperature, predictor: await fitQdapS({ ...shared, queries, temperature }) });
  const small = maxBy(tries, ({ predictor }) =>
    mean(dev.map(({ input, curve }) => curve[ALPHAS.indexOf(predictAlpha(predictor, input))])),
  );

  const checkpoint = await run.checkpoint(encoder);
  const tokens = await checkpoint.tokenizer.queries(roles.fusion.map(({ text }) => text));
  const large = await fitQdapL({
    ...shared,
    checkpoint,
    queries: queries.map(({ curve }, i) => ({ input: tokens[i], curve })),
    temperature: small.temperature,
    budgetMs: run.settings.budgetMinutes * 60_000 * (1 - ENCODER_BUDGET_SHARE),
    onStep: (fraction) => run.report(0.25 + 0.75 * fraction, 'QDAP-L'),
  });

  const learned = await learnedQueries(artifacts, base);
  for (const { text } of [...roles.encoder, ...roles.fusion]) learned.add(queryKey(text));
  return {
    candidate: {
      ...bare,
      alpha: fitAlpha(queries.map(({ curve }) => curve)),
      qdapS: { head: await artifacts.put(encodePredictor(small.predictor)) },
      qdapL: {
        head: await artifacts.put(encodePredictor(large.predictor)),
        encoder: await storeWeights(artifacts, encoder, large.weights),
      },
      learnedFrom: await putJson(artifacts, [...learned].sort()),
    },
  };
}
