import { seededRandom } from '@tandem/compute';
import { learnedQueries, positivesOf, putJson } from '@tandem/contracts';
import { seenKey } from '@tandem/evaluation';
import { sampleOf } from '@tandem/lists';
import {
  encodeRanker,
  type FeatureSources,
  JudgmentMemory,
  type Recalls,
  recallsOf,
  type Remembered,
  WordRecall,
} from '@tandem/ranker';
import { asRemembered, featureNames, rankerInput, type Searcher } from '@tandem/search';
import { ListwiseFitter } from '@tandem/training';
import { fitRankerWeights, type RankerQuery } from '../ranker-weights';
import type { RunContext, RunQuery, RunState } from '../run-context';

/** Of the queries that trained the encoder, at most this many teach the features that do not come from it. */
const MAX_ENCODER_QUERIES = 2500;

/** What the training queries say of their words and, if there is to be a memory, the queries themselves. */
async function study(
  run: RunContext,
  searcher: Searcher,
  queries: RunQuery[],
): Promise<{ recalls: Map<string, Recalls>; remembered: Remembered[] }> {
  const [recalls, remembered] = [new Map<string, Recalls>(), [] as Remembered[]];
  const replica = await run.replica();
  for await (const { queries: batch, retrieval } of run.batches(searcher, queries, { from: 0, to: 0.3 })) {
    const vectors = run.settings.memory && searcher.parts.dense ? await retrieval.vectors() : [];
    const entries = await replica.entries(batch.flatMap(({ grades }) => [...grades.keys()]));
    for (const [i, { id, text, grades }] of batch.entries()) {
      const answers = positivesOf(grades).filter((answer) => entries.has(answer));
      const matches = await searcher.parts.lexical.matches(text, answers, retrieval.lexicalOptions);
      recalls.set(id, recallsOf(matches));
      const present = [...grades].filter(([judged]) => entries.has(judged));
      remembered.push({
        ...asRemembered(searcher.spec, text, matches.words),
        vector: vectors[i] ?? new Float32Array(),
        grades: present,
      });
    }
  }
  return { recalls, remembered };
}

/** Every query's candidates and features, made as if it were new: nothing that it taught the sources is used. */
async function withFeatures(
  run: RunContext,
  searcher: Searcher,
  queries: RunQuery[],
  { recalls, ...sources }: FeatureSources & { recalls: Map<string, Recalls> },
  range: { from: number; to: number },
): Promise<RankerQuery[]> {
  const made: RankerQuery[] = [];
  for await (const { queries: batch, retrieval } of run.batches(searcher, queries, range)) {
    for (const [i, query] of batch.entries()) {
      const { ids, retrieved, rows, evidence } = await rankerInput(retrieval, i, sources, recalls.get(query.id));
      made.push({ ...query, ids, retrieved, rows, evidence });
    }
  }
  return made;
}

/** Makes the ranker's memory and fits its weights. Synthetic queries reuse the corpus's words, which would mislead it. */
export async function fitRanker(run: RunContext): Promise<Partial<RunState>> {
  const { base, candidate, data, heldOut } = run.state;
  if (data.synthetic) return {};
  const { artifacts } = run.store;
  const roles = await run.roles();
  const training = [...roles.encoder, ...roles.fusion];
  const { searcher } = await run.release(candidate);
  const { recalls, remembered } = await study(run, searcher, training);
  const memory = run.settings.memory ? new JudgmentMemory(remembered) : undefined;
  const sources = { alpha: candidate.alpha, wordRecall: WordRecall.of(recalls.values()), recalls };
  const encoderQueries = sampleOf(roles.encoder, MAX_ENCODER_QUERIES);
  const queries = {
    encoder: await withFeatures(run, searcher, encoderQueries, sources, { from: 0.3, to: 0.65 }),
    fusion: await withFeatures(
      run,
      searcher,
      await run.fusionQueries(),
      { ...sources, memory },
      { from: 0.65, to: 0.8 },
    ),
  };

  const names = featureNames(candidate);
  const fitter = new ListwiseFitter(await run.device('cpu'), seededRandom(run.settings.seed));
  const { weights, scores } = await fitRankerWeights(fitter, names, queries, () => run.report(0.8, 'fitting'));
  const model = encodeRanker({ ...sources, ...weights }, names.all);
  const learned = new Set([...(await learnedQueries(artifacts, base)), ...training.map(seenKey)]);
  return {
    heldOut: { ...heldOut, ranker: scores.withMemory, ...(memory && { 'ranker-no-memory': scores.withoutMemory }) },
    candidate: {
      ...candidate,
      ranker: { model: await artifacts.put(model), memory: memory && (await artifacts.put(memory.encode())) },
      learnedFrom: await putJson(artifacts, [...learned].sort()),
    },
  };
}
