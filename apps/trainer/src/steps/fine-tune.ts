import {
  type EncoderSpec,
  getJson,
  idsOf,
  positivesOf,
  type RunDetails,
  TandemError,
  type TrainingReport,
} from '@tandem/contracts';
import { loadCheckpoint, storedFiles, storeWeights } from '@tandem/dense';
import { mean, sampleOf } from '@tandem/lists';
import { fineTune, type Pool, retrieveJudged, scoreOnPool } from '@tandem/training';
import type { LoadedCollection } from '../loaded-collection';
import { loadRoles, type RunQuery } from '../run-queries';
import { SavedTraining } from '../saved-training';
import type { StepContext } from '../step-context';
import { examplesOf } from '../training-examples';
import type { Baseline } from './baseline';
import type { Mined, MinedQuery } from './mine';

/** The rest of the budget is QDAP-L's. */
export const ENCODER_BUDGET_SHARE = 0.95;
/** Scoring a checkpoint costs an embedding of the pool, so its size follows the budget. */
const POOL = { queriesPerMinute: 20, queries: { usual: 60, least: 20 }, depth: 3, budgetShare: 0.04 };
/** Training is saved this often, or more often in a short budget. */
const SAVE = { everyMs: 120_000, times: 6 };
const SHOWN = { examples: 12, losses: 120 };

export interface FineTuned {
  /** The checkpoint that was kept, which may be the one that the run started from. */
  encoder: EncoderSpec | null;
  training?: TrainingReport;
}

async function poolOf(
  step: StepContext,
  collection: LoadedCollection,
  { base, budgetMinutes, documentMs }: Baseline,
  heldOut: RunQuery[],
): Promise<Pool> {
  const sample = sampleOf(heldOut, Math.max(POOL.queries.usual, POOL.queriesPerMinute * budgetMinutes));
  const searcher = await collection.searcher(base);
  const [queries, documents] = [[] as RunQuery[], new Map<string, Pool['documents'][number]>()];
  const mostDocuments = (POOL.budgetShare * budgetMinutes * 60_000) / documentMs;
  for await (const { candidates, ...query } of retrieveJudged(searcher, sample, () => step.report(0))) {
    const rivals = [candidates.dense, candidates.lexical].flatMap(({ top }) => idsOf(top.slice(0, POOL.depth)));
    for (const document of await collection.texts([...rivals, ...positivesOf(query.grades)]))
      documents.set(document.id, document);
    if (queries.push(query) >= POOL.queries.least && documents.size > mostDocuments) break;
  }
  return { queries, documents: [...documents.values()] };
}

function shownExamples(queries: RunQuery[], mined: MinedQuery[]): RunDetails['examples'] {
  const antagonised = mined.filter(({ pairs }) => pairs[0]?.antagonists);
  const shown = antagonised.length ? antagonised : mined.filter(({ pairs }) => pairs.length);
  return sampleOf(shown, SHOWN.examples).map(({ id, pairs: [{ positive, negatives, antagonists }] }) => ({
    query: queries.find((query) => query.id === id)!.text,
    positive: positive[0],
    negatives: negatives.map(([id], i) => ({ id, isAntagonist: i < antagonists })),
  }));
}

/** Each point is the mean of the steps since the one before. */
function thinned(losses: NonNullable<RunDetails['losses']>): typeof losses {
  if (losses.length < SHOWN.losses) return losses;
  return losses.flatMap(({ step }, i) => (i % 2 ? { step, loss: mean([losses[i - 1].loss, losses[i].loss]) } : []));
}

export async function fineTuneEncoder(step: StepContext, input: Baseline & Mined): Promise<FineTuned> {
  const { settings, store } = step;
  const base = input.base.encoder && { ...input.base.encoder, fieldVectors: input.fieldVectors };
  if (!base || settings.epochs === 0) return { encoder: base };
  const roles = await loadRoles(store.artifacts, input.roles);
  const checkpoint = await loadCheckpoint(storedFiles(store.artifacts, base.files));
  const collection = await step.collection(input.base);
  const mined = (await Promise.all(input.mined.map((key) => getJson<MinedQuery[]>(store.artifacts, key)))).flat();
  const examples = await examplesOf(collection, { ...checkpoint, maxChunks: base.maxChunks }, roles.encoder, mined);
  if (examples.length < 2) {
    const cause = 'The relevant documents are absent or empty, or --easy-share left none.';
    throw new TandemError('PRECONDITION_FAILED', `Mining found ${examples.length} pairs to train on. ${cause}`);
  }
  await step.note({ examples: shownExamples(roles.encoder, mined) });
  const pool = await poolOf(step, collection, input, roles.fusion);
  const budgetMs = input.budgetMinutes * 60_000 * ENCODER_BUDGET_SHARE;
  const saved = new SavedTraining(step, examples);
  const resume = await saved.load();
  let losses = (step.run.details.losses ?? []).filter((point) => point.step <= (resume?.standing.steps ?? 0));

  const { steps, pairsPerSecond, checkpoints, keptStep } = await fineTune({
    device: await step.device(input.device),
    checkpoint,
    examples,
    settings,
    budgetMs,
    resume,
    score: (weights) => scoreOnPool({ ...checkpoint, weights }, base, pool),
    keep: async (weights) => void (saved.best = await storeWeights(store.artifacts, base, weights)),
    saving: { everyMs: Math.min(SAVE.everyMs, budgetMs / SAVE.times), save: (...state) => saved.save(...state) },
    onStep: async ({ steps, fraction, loss, checkpoints, pairsPerSecond }) => {
      await step.report(fraction, `${input.device}, step ${steps}, loss ${loss.toFixed(3)}`);
      await step.note({ losses: (losses = thinned([...losses, { step: steps, loss }])), checkpoints, pairsPerSecond });
    },
  });
  await step.note({ checkpoints });
  await saved.discard();
  const antagonistPairs = mined.flatMap(({ pairs }) => pairs).filter(({ antagonists }) => antagonists > 0).length;
  return {
    encoder: saved.best ?? base,
    training: {
      steps,
      pairsPerSecond,
      checkpoints,
      keptStep,
      device: input.device,
      pairs: examples.length,
      antagonistPairs,
    },
  };
}
