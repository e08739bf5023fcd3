import { positivesOf, type ReleaseSpec, type RunSettings } from '@tandem/contracts';
import { borrowEncoder } from '@tandem/dense';
import type { Roles } from '@tandem/evaluation';
import { sampleOf, sum } from '@tandem/lists';
import type { RunQuery } from './run-queries';
import type { StepContext } from './step-context';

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

export interface RunPlan {
  budgetMinutes: number;
  estimateMs: number;
  /** About how long one document takes to embed. */
  documentMs: number;
  /** Whether the run tries encoding each field on its own. */
  fieldVectors: boolean;
}

/** By default only from three fields: beside a title, a body's own vectors nearly repeat those of the whole text. */
function wantsFieldVectors(settings: RunSettings, base: ReleaseSpec, fieldCount: number): boolean {
  return fieldCount > 1 && (settings.fieldVectors ?? (base.encoder?.fieldVectors || fieldCount > 2));
}

async function msEach<T>(items: T[], work: (items: T[]) => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work(items);
  return (performance.now() - startMs) / (items.length || 1);
}

async function encodingMs(
  { store }: StepContext,
  base: ReleaseSpec,
  queries: string[],
  documents: string[],
): Promise<{ queryMs: number; documentMs: number }> {
  if (!base.encoder) return { queryMs: 0, documentMs: 0 };
  const loan = await borrowEncoder(store.artifacts, base.encoder);
  try {
    await loan.encoder.embedQueries(queries);
    return {
      queryMs: await msEach(queries, (texts) => loan.encoder.embedQueries(texts)),
      documentMs: await msEach(documents, (texts) => loan.encoder.embedDocuments(texts)),
    };
  } finally {
    await loan.giveBack();
  }
}

/** The budget, and a rough length for the whole run, from how fast this machine embeds a few queries and documents. */
export async function planRun(step: StepContext, base: ReleaseSpec, roles: Roles<RunQuery>): Promise<RunPlan> {
  const { epochs, negatives } = step.settings;
  const collection = await step.collection(base);
  const { replica } = collection;
  const queries = sampleOf(roles.encoder, SAMPLE_SIZE).map(({ text }) => text);
  const documents = (await collection.texts(sampleOf(await replica.ids(), SAMPLE_SIZE))).map(({ text }) => text);
  const { queryMs, documentMs } = await encodingMs(step, base, queries, documents);

  const searches = sum(
    Object.entries(roles).map(([role, { length }]) => length * SEARCHES_PER_QUERY[role as keyof typeof roles]),
  );
  const fieldVectors = wantsFieldVectors(step.settings, base, replica.fieldsInUse.length);
  const addsFields = fieldVectors && (epochs > 0 || !base.encoder?.fieldVectors);
  const otherMs =
    FIXED_MS + searches * (queryMs + SEARCH_MS) + replica.size * documentMs * (Number(epochs > 0) + Number(addsFields));
  const budgetMinutes =
    step.settings.budgetMinutes ??
    Math.max(MINUTES.least, Math.min(MINUTES.most, Math.floor(MINUTES.run - otherMs / 60_000)));
  const pairs = sum(roles.encoder.map(({ grades }) => positivesOf(grades).length));
  const trainingMs = epochs * pairs * TRAINING_COST * (queryMs + (1 + negatives) * documentMs);
  return {
    budgetMinutes,
    documentMs,
    fieldVectors,
    estimateMs: Math.round(otherMs + Math.min(trainingMs, budgetMinutes * 60_000)),
  };
}
