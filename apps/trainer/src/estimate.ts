import { type JudgedQuery, sum } from '@tandem/contracts';
import { Encoder } from '@tandem/dense';
import type { Roles } from '@tandem/evaluation';
import { positivesOf } from '@tandem/training';
import type { RunContext } from './run-context';

const SAMPLE_SIZE = 48;
/** Training on a text takes about this many times as long as embedding it on a processor. */
const TRAINING_COST = 6;
/** Loading models and recording graphs, over all the steps. */
const FIXED_MS = 30_000;
const SEARCHES_PER_QUERY = 4;

async function msEach<T>(items: T[], work: (items: T[]) => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work(items);
  return (performance.now() - startMs) / (items.length || 1);
}

/** A rough length for the whole run, from how fast this machine embeds a few of the queries and their documents. */
export async function estimateRunMs(run: RunContext, roles: Roles<JudgedQuery>): Promise<number> {
  const { epochs, negatives, budgetMinutes, fieldVectors } = run.settings;
  const sample = roles.encoder.slice(0, SAMPLE_SIZE);
  const documents = await run.texts(sample.flatMap(({ grades }) => [...grades.keys()].slice(0, 1)));
  const encoder = new Encoder(await run.checkpoint(run.state.base.encoder), run.state.base.encoder);
  try {
    const queries = sample.map(({ text }) => text);
    await encoder.embedQueries(queries);
    const queryMs = await msEach(queries, (texts) => encoder.embedQueries(texts));
    const documentMs = await msEach(documents, (all) => encoder.embedDocuments(all.map(({ text }) => text)));
    const pairs = sum(roles.encoder.map(({ grades }) => positivesOf(grades).length));
    const trainingMs = epochs * pairs * TRAINING_COST * (queryMs + (1 + negatives) * documentMs);
    const searchMs = SEARCHES_PER_QUERY * queryMs * sum(Object.values(roles).map(({ length }) => length));
    const { size, fieldsInUse } = await run.replica();
    const addsFields = fieldVectors && fieldsInUse.length > 1 && (epochs > 0 || !run.state.base.encoder.fieldVectors);
    const embeddingMs = size * documentMs * (Number(epochs > 0) + Number(addsFields));
    return Math.round(FIXED_MS + Math.min(trainingMs, budgetMinutes * 60_000) + embeddingMs + searchMs);
  } finally {
    await encoder.close();
  }
}
