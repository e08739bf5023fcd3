import { seededRandom } from '@tandem/compute';
import { learnedQueries, type Method, METHODS, putJson, type ReleaseSpec } from '@tandem/contracts';
import { type Roles, seenKey } from '@tandem/evaluation';
import { METHOD_MODULES } from '@tandem/search';
import { fitMethods, type FittedMethods, isWorthScoring } from '@tandem/training';
import { fusionQueries, loadRoles, type RunQuery } from '../run-queries';
import type { StepContext } from '../step-context';
import type { Baseline } from './baseline';
import { ENCODER_BUDGET_SHARE } from './fine-tune';
import type { FittedFields } from './fit-fields';

// Synthetic queries reuse the corpus's words, which would mislead every fit. So a run on them fits no method.

export interface Fitted {
  candidate: ReleaseSpec;
  heldOut: FittedMethods['heldOut'];
}

async function fit(
  step: StepContext,
  input: Baseline & FittedFields,
  roles: Roles<RunQuery>,
  methods: Method[],
): Promise<Fitted> {
  const { candidate, device, budgetMinutes } = input;
  const { states, heldOut } = await fitMethods(methods, {
    searcher: await (await step.collection(candidate)).searcher(candidate),
    queries: fusionQueries(roles),
    training: roles,
    settings: step.settings,
    artifacts: step.store.artifacts,
    device: (name = device) => step.device(name),
    random: seededRandom(step.settings.seed),
    budgetMs: budgetMinutes * 60_000 * (1 - ENCODER_BUDGET_SHARE),
    report: step.report,
  });
  return { candidate: { ...candidate, methods: { ...candidate.methods, ...states } }, heldOut };
}

/** Fits every method but the ranker, and scores each on queries that its fit did not see. */
export async function fitFusion(step: StepContext, input: Baseline & FittedFields): Promise<Fitted> {
  const { candidate, data } = input;
  if (data.synthetic) return { candidate, heldOut: {} };
  const roles = await loadRoles(step.store.artifacts, input.roles);
  const methods = METHODS.filter(
    (name) =>
      name !== 'ranker' &&
      (candidate.encoder || !METHOD_MODULES[name].needsEncoder) &&
      isWorthScoring(name, roles.fusion),
  );
  return fit(step, input, roles, methods);
}

/** The ranker comes after the others, since its candidates are those of the fitted `static`. */
export async function fitRanker(step: StepContext, input: Baseline & FittedFields & Fitted): Promise<Fitted> {
  if (input.data.synthetic) return input;
  const { artifacts } = step.store;
  const roles = await loadRoles(artifacts, input.roles);
  const { candidate, heldOut } = await fit(step, input, roles, ['ranker']);
  const learned = new Set([
    ...(await learnedQueries(artifacts, input.base)),
    ...[...roles.encoder, ...roles.fusion].map(seenKey),
  ]);
  return {
    candidate: { ...candidate, learnedFrom: await putJson(artifacts, [...learned].sort()) },
    heldOut: { ...input.heldOut, ...heldOut },
  };
}
