import { type JudgedQuery, positivesOf } from '@tandem/contracts';
import { sampleOf } from '@tandem/lists';
import { encodeRanker, FeatureSet, type FeatureSources, JudgmentMemory } from '@tandem/ranker';
import { type Recalls, recallsOf, type Remembered, WordRecall } from '@tandem/ranker';
import { asRemembered, rankerInput, type RankerState, type Searcher, staticAlpha } from '@tandem/search';
import { ListwiseFitter } from '../ranker/listwise';
import { fitRankerWeights, type RankerQuery } from '../ranker/ranker-weights';
import { batchesWithProgress, between, type Progress } from '../retrieve-judged';
import type { FitContext, Fitter } from './fitter';

/** Of the queries that trained the encoder, at most this many teach the features that do not come from it. */
const MAX_ENCODER_QUERIES = 2500;

/** What the training queries say of their words, and the queries themselves as a memory would hold them. */
async function study(
  { searcher, training, settings }: FitContext,
  report: Progress,
): Promise<{ recalls: Map<string, Recalls>; remembered: Remembered[] }> {
  const { spec, parts } = searcher;
  const [recalls, remembered] = [new Map<string, Recalls>(), [] as Remembered[]];
  const all = [...training.encoder, ...training.fusion];
  for await (const { queries, retrieval } of batchesWithProgress(searcher, all, report)) {
    const vectors = settings.memory && parts.dense ? await retrieval.vectors() : [];
    const judged = [...new Set(queries.flatMap(({ grades }) => [...grades.keys()]))];
    const present = new Set((await parts.documents(judged)).map((document) => document?.id));
    for (const [i, { id, text, grades }] of queries.entries()) {
      const answers = positivesOf(grades).filter((answer) => present.has(answer));
      const matches = await parts.lexical.matches(text, answers, retrieval.lexicalOptions);
      recalls.set(id, recallsOf(matches));
      remembered.push({
        ...asRemembered(spec, text, matches.words),
        vector: vectors[i] ?? new Float32Array(),
        grades: [...grades].filter(([documentId]) => present.has(documentId)),
      });
    }
  }
  return { recalls, remembered };
}

/** Every query's candidates and features, made as if it were new: nothing that it taught the sources is used. */
async function withFeatures(
  searcher: Searcher,
  all: JudgedQuery[],
  { recalls, ...sources }: FeatureSources & { recalls: Map<string, Recalls> },
  report: Progress,
): Promise<RankerQuery[]> {
  const made: RankerQuery[] = [];
  for await (const { queries, retrieval } of batchesWithProgress(searcher, all, report)) {
    for (const [i, query] of queries.entries()) {
      const { ids, retrieved, rows, evidence } = await rankerInput(retrieval, i, sources, recalls.get(query.id));
      made.push({ ...query, ids, retrieved, rows, evidence });
    }
  }
  return made;
}

/** Makes the ranker's memory, and fits its weights. */
export const rankerFitter: Fitter<RankerState> = async (context) => {
  const { searcher, training, artifacts, report } = context;
  const { recalls, remembered } = await study(context, between(report, 0, 0.3));
  const memory = context.settings.memory ? new JudgmentMemory(remembered) : undefined;
  const features = new FeatureSet(searcher.spec);
  const sources = { features, alpha: staticAlpha(searcher.spec), wordRecall: WordRecall.of(recalls.values()), recalls };
  const encoderQueries = sampleOf(training.encoder, MAX_ENCODER_QUERIES);
  const queries = {
    encoder: await withFeatures(searcher, encoderQueries, sources, between(report, 0.3, 0.65)),
    fusion: await withFeatures(searcher, context.queries, { ...sources, memory }, between(report, 0.65, 0.8)),
  };
  const fitter = new ListwiseFitter(await context.device('cpu'), context.random);
  const { weights, scores } = await fitRankerWeights(fitter, features, queries, () => report(0.8));
  return {
    state: {
      model: await artifacts.put(encodeRanker({ ...sources, ...weights })),
      memory: memory && (await artifacts.put(memory.encode())),
    },
    heldOut: scores.withMemory,
    variants: memory && { 'ranker-no-memory': scores.withoutMemory },
  };
};
