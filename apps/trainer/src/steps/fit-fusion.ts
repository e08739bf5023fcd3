import { seededRandom } from '@tandem/compute';
import { learnedQueries, maxBy, mean, putJson } from '@tandem/contracts';
import { storeWeights } from '@tandem/dense';
import { queryKey } from '@tandem/evaluation';
import { alphaCurve, ALPHAS, calibrateRange, fitAlpha, leserCandidates } from '@tandem/fusion';
import { alphaLogits, encodePredictor, mostLikelyAlpha } from '@tandem/qdap';
import { fitQdapL, fitQdapS } from '@tandem/training';
import type { RunContext, RunState } from '../run-context';
import { ENCODER_BUDGET_SHARE } from './fine-tune';

/** The paper's target, and a sharper one. Dev chooses. */
const TEMPERATURES = [1, 0.1];

/** Fits every method's parameters, on queries that the encoder did not train on. */
export async function fitFusion(run: RunContext): Promise<Partial<RunState>> {
  const { artifacts } = run.store;
  const { base, encoder, candidate } = run.state;
  const roles = await run.roles();
  const { searcher } = await run.release(candidate);
  const queries = [];
  const scores = { dense: [] as number[], lexical: [] as number[] };
  for await (const { vector, candidates, grades } of run.retrieve(searcher, roles.fusion, { from: 0, to: 0.1 })) {
    queries.push({
      input: vector,
      curve: alphaCurve(candidates, grades),
      leserCurve: alphaCurve(leserCandidates(candidates), grades),
    });
    for (const side of ['dense', 'lexical'] as const)
      scores[side].push(...candidates[side].top.map(({ score }) => score));
  }
  const dev = await run.curves(searcher, roles.dev, { from: 0.1, to: 0.2 });
  const shared = { device: await run.device(), random: seededRandom(run.settings.seed) };

  const tries = [];
  for (const temperature of TEMPERATURES)
    tries.push({ temperature, ...(await fitQdapS({ ...shared, queries, temperature })) });
  const small = maxBy(tries, ({ predictor }) =>
    mean(dev.map(({ input, curve }) => curve[ALPHAS.indexOf(mostLikelyAlpha(alphaLogits(predictor, input)))])),
  );

  const checkpoint = await run.checkpoint(encoder);
  const tokens = await checkpoint.tokenizer.queries(roles.fusion.map(({ text }) => text));
  const large = await fitQdapL({
    ...shared,
    checkpoint,
    queries: queries.map(({ curve }, i) => ({ input: tokens[i], curve })),
    temperature: small.temperature,
    head: small.head,
    budgetMs: run.settings.budgetMinutes * 60_000 * (1 - ENCODER_BUDGET_SHARE),
    onStep: (fraction) => run.report(0.25 + 0.75 * fraction, 'QDAP-L'),
  });

  const learned = await learnedQueries(artifacts, base);
  for (const { text } of [...roles.encoder, ...roles.fusion]) learned.add(queryKey(text));
  return {
    candidate: {
      ...candidate,
      alpha: fitAlpha(queries.map(({ curve }) => curve)),
      leserAlpha: fitAlpha(queries.map(({ leserCurve }) => leserCurve)),
      ranges: {
        dense: calibrateRange(scores.dense) ?? base.ranges.dense,
        lexical: calibrateRange(scores.lexical) ?? base.ranges.lexical,
      },
      qdapS: { head: await artifacts.put(encodePredictor(small.predictor)) },
      qdapL: {
        head: await artifacts.put(encodePredictor(large.predictor)),
        encoder: await storeWeights(artifacts, encoder, large.weights),
      },
      learnedFrom: await putJson(artifacts, [...learned].sort()),
    },
  };
}
