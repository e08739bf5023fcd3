import { getJson, idsOf, positivesOf, type RunDetails, TandemError } from '@tandem/contracts';
import { storeWeights } from '@tandem/dense';
import { mean, sampleOf } from '@tandem/lists';
import { fineTune, type Pool, scoreOnPool } from '@tandem/training';
import type { RunContext, RunQuery, RunState } from '../run-context';
import { SavedTraining } from '../saved-training';
import { examplesOf } from '../training-examples';
import type { MinedQuery } from './mine';

/** The rest of the budget is QDAP-L's. */
export const ENCODER_BUDGET_SHARE = 0.95;
/** Scoring a checkpoint costs an embedding of the pool, so its size follows the budget. */
const POOL = { queriesPerMinute: 20, queries: { usual: 60, least: 20 }, depth: 3, budgetShare: 0.04 };
/** Training is saved this often, or more often in a short budget. */
const SAVE = { everyMs: 120_000, times: 6 };
const SHOWN = { examples: 12, losses: 120 };

async function poolOf(run: RunContext, heldOut: RunQuery[]): Promise<Pool> {
  const { base, budgetMinutes, documentMs } = run.state;
  const sample = sampleOf(heldOut, Math.max(POOL.queries.usual, POOL.queriesPerMinute * budgetMinutes));
  const { searcher } = await run.release(base);
  const [queries, documents] = [[] as RunQuery[], new Map<string, Pool['documents'][number]>()];
  const mostDocuments = (POOL.budgetShare * budgetMinutes * 60_000) / documentMs;
  for await (const { candidates, ...query } of run.retrieve(searcher, sample, { from: 0, to: 0 })) {
    const rivals = [candidates.dense, candidates.lexical].flatMap(({ top }) => idsOf(top.slice(0, POOL.depth)));
    for (const document of await run.texts([...rivals, ...positivesOf(query.grades)]))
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

export async function fineTuneEncoder(run: RunContext): Promise<Partial<RunState>> {
  const { settings, state, store } = run;
  const base = state.base.encoder && { ...state.base.encoder, fieldVectors: await run.wantsFieldVectors() };
  if (!base || settings.epochs === 0) return { encoder: base };
  const roles = await run.roles();
  const checkpoint = await run.checkpoint(base);
  const mined = (await Promise.all(state.mined.map((key) => getJson<MinedQuery[]>(store.artifacts, key)))).flat();
  const examples = await examplesOf(run, checkpoint, roles.encoder, mined);
  if (examples.length < 2) {
    const cause = 'The relevant documents are absent or empty, or --easy-share left none.';
    throw new TandemError('PRECONDITION_FAILED', `Mining found ${examples.length} pairs to train on. ${cause}`);
  }
  await run.note({ examples: shownExamples(roles.encoder, mined) });
  const pool = await poolOf(run, roles.fusion);
  const budgetMs = state.budgetMinutes * 60_000 * ENCODER_BUDGET_SHARE;
  const saved = new SavedTraining(run, examples);
  const resume = await saved.load();
  let losses = (run.record.details.losses ?? []).filter(({ step }) => step <= (resume?.standing.steps ?? 0));

  const { steps, pairsPerSecond, checkpoints, keptStep } = await fineTune({
    device: await run.device(),
    checkpoint,
    examples,
    settings,
    budgetMs,
    resume,
    score: (weights) => scoreOnPool({ ...checkpoint, weights }, base, pool),
    keep: async (weights) => void (saved.best = await storeWeights(store.artifacts, base, weights)),
    saving: { everyMs: Math.min(SAVE.everyMs, budgetMs / SAVE.times), save: (...state) => saved.save(...state) },
    onStep: async ({ steps: step, fraction, loss, checkpoints, pairsPerSecond }) => {
      await run.report(fraction, `${state.device}, step ${step}, loss ${loss.toFixed(3)}`);
      await run.note({ losses: (losses = thinned([...losses, { step, loss }])), checkpoints, pairsPerSecond });
    },
  });
  await run.note({ checkpoints });
  await saved.discard();
  const antagonistPairs = mined.flatMap(({ pairs }) => pairs).filter(({ antagonists }) => antagonists > 0).length;
  return {
    encoder: saved.best ?? base,
    training: {
      steps,
      pairsPerSecond,
      checkpoints,
      keptStep,
      device: state.device,
      pairs: examples.length,
      antagonistPairs,
    },
  };
}
