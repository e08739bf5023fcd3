import { positivesOf } from '@tandem/contracts';
import type { Roles } from '@tandem/evaluation';
import { sampleOf, sum } from '@tandem/lists';
import type { RunContext, RunQuery } from './run-context';

const SAMPLE_SIZE = 48;
/** Training on a text takes about this many times as long as embedding it on a processor. */
const TRAINING_COST = 7;
/** Loading models, recording graphs and fitting the small models, over all the steps. */
const FIXED_MS = 45_000;
/** Retrieving and ranking, beside the encoder's passes. */
const SEARCH_MS = 6;
const SEARCHES_PER_QUERY = { encoder: 2, fusion: 4, dev: 3, test: 3 };
/** Without `--budget`, training gets what the other steps leave of `run`, within these bounds. */
const MINUTES = { run: 25, most: 15, least: 5 };

async function msEach<T>(items: T[], work: (items: T[]) => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work(items);
  return (performance.now() - startMs) / (items.length || 1);
}

/** The budget, and a rough length for the whole run, from how fast this machine embeds a few queries and documents. */
export async function planRun(
  run: RunContext,
  roles: Roles<RunQuery>,
): Promise<{ budgetMinutes: number; estimateMs: number; documentMs: number }> {
  const { epochs, negatives } = run.settings;
  const encoder = (await run.release(run.state.base)).searcher.parts.dense?.encoder;
  const replica = await run.replica();
  const queries = sampleOf(roles.encoder, SAMPLE_SIZE).map(({ text }) => text);
  const documents = (await run.texts(sampleOf(await replica.ids(), SAMPLE_SIZE))).map(({ text }) => text);
  await encoder?.embedQueries(queries);
  const queryMs = await msEach(queries, async (texts) => encoder?.embedQueries(texts));
  const documentMs = await msEach(documents, async (texts) => encoder?.embedDocuments(texts));

  const searches = sum(
    Object.entries(roles).map(([role, { length }]) => length * SEARCHES_PER_QUERY[role as keyof typeof roles]),
  );
  const addsFields = (await run.wantsFieldVectors()) && (epochs > 0 || !run.state.base.encoder?.fieldVectors);
  const otherMs =
    FIXED_MS + searches * (queryMs + SEARCH_MS) + replica.size * documentMs * (Number(epochs > 0) + Number(addsFields));
  const budgetMinutes =
    run.settings.budgetMinutes ??
    Math.max(MINUTES.least, Math.min(MINUTES.most, Math.floor(MINUTES.run - otherMs / 60_000)));
  const pairs = sum(roles.encoder.map(({ grades }) => positivesOf(grades).length));
  const trainingMs = epochs * pairs * TRAINING_COST * (queryMs + (1 + negatives) * documentMs);
  return { budgetMinutes, documentMs, estimateMs: Math.round(otherMs + Math.min(trainingMs, budgetMinutes * 60_000)) };
}
