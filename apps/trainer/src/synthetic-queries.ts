import { seededRandom, shuffled } from '@tandem/compute';
import { type DataVersion, embeddedText, fieldText, queryKey, type ReleaseSpec, TandemError } from '@tandem/contracts';
import { logger } from '@tandem/runtime';
import { corpusQueries, type CorpusQuery } from '@tandem/training';
import type { LoadedCollection } from './loaded-collection';
import type { RunQuery } from './run-queries';
import type { StepContext } from './step-context';
import { askForQuestions } from './written-questions';

const COUNT = { corpus: 6000, llm: 2000 };
const MOST_PER_DOCUMENT = 12;
/** One query in this many is held out to choose the checkpoint. */
const HELD_OUT_EVERY = 12;
const FEWEST_QUERIES = 4;
const LLM_MINUTES = 10;

type Made = CorpusQuery & { documentId: string };

async function fromCorpus(step: StepContext, collection: LoadedCollection, ids: string[]): Promise<Made[]> {
  const { replica, fields } = collection;
  const random = seededRandom(step.settings.seed);
  const count = Math.min(MOST_PER_DOCUMENT, Math.ceil(COUNT.corpus / ids.length));
  const others = fields.filter((field) => field !== 'title');
  return [...(await replica.entries(ids))].flatMap(([documentId, { document }]) => {
    const queries = corpusQueries(fieldText(document, 'title').trim(), embeddedText(document, others), count, random);
    return queries.map((query) => ({ ...query, documentId }));
  });
}

async function fromLanguageModel(step: StepContext, collection: LoadedCollection, ids: string[]): Promise<Made[]> {
  const { languageModel } = step.job.services;
  if (!languageModel)
    throw new TandemError('PRECONDITION_FAILED', 'No language model is set. Set TANDEM_LLM_URL for the trainer.');
  const documents = (await collection.texts(ids)).filter(({ text }) => text);
  const { questions, failure } = await askForQuestions(languageModel, documents, {
    endMs: Date.now() + (step.settings.budgetMinutes ?? LLM_MINUTES) * 60_000,
    signal: step.job.signal,
    onProgress: (fraction) => step.report(fraction, 'the language model is writing queries'),
  });
  if (failure && questions.length < FEWEST_QUERIES) throw failure;
  if (failure)
    logger().warn(
      `Run ${step.run.id} has queries for ${questions.length} of ${documents.length} documents. ${failure.message}`,
    );
  return questions;
}

/** Queries that nobody asked, each with the document that it was made from. They never enter the collection. */
export async function syntheticQueries(
  step: StepContext,
  base: ReleaseSpec,
): Promise<{ source: NonNullable<DataVersion['synthetic']>; encoder: RunQuery[]; fusion: RunQuery[] }> {
  const { labels, seed } = step.settings;
  const source = labels === 'llm' || (labels === 'auto' && step.job.services.languageModel) ? 'llm' : 'corpus';
  const collection = await step.collection(base);
  const ids = shuffled((await collection.replica.ids()).sort(), seededRandom(seed)).slice(0, COUNT[source]);
  const made = await (source === 'llm' ? fromLanguageModel : fromCorpus)(step, collection, ids);
  // Boilerplate makes the same query for many documents, and has no one answer.
  const queries = [
    ...new Map(made.filter(({ text }) => text).map((query) => [queryKey(query.text), query])).values(),
  ].map(({ documentId, ...query }, i): RunQuery => ({
    ...query,
    id: `synthetic-${i}`,
    grades: new Map([[documentId, 1]]),
  }));
  if (queries.length < FEWEST_QUERIES) {
    const problem = `The collection has no judgments to train on, and its documents gave only ${queries.length} queries.`;
    throw new TandemError('PRECONDITION_FAILED', `${problem} Add documents, or import queries with their qrels.`);
  }
  const isHeldOut = (_: RunQuery, i: number): boolean => i % HELD_OUT_EVERY === 0;
  return { source, encoder: queries.filter((query, i) => !isHeldOut(query, i)), fusion: queries.filter(isHeldOut) };
}
