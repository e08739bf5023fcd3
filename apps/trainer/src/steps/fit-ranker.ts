import { seededRandom } from '@tandem/compute';
import { byRank, idsOf, learnedQueries, mean, positivesOf, putJson, queryKey, sampleOf } from '@tandem/contracts';
import { crossValidate, type HeldOutScores, ndcgAt10 } from '@tandem/evaluation';
import { encodeRanker, type FeatureSources, JudgmentMemory, type Network, type Recalls } from '@tandem/fusion';
import { recallsOf, type Remembered, scoreRow, WordRecall } from '@tandem/fusion';
import { featureNames, rankerInput, type Searcher, type Unlearned } from '@tandem/search';
import { type RankerExample, RankerFitter } from '@tandem/training';
import type { RunContext, RunQuery, RunState } from '../run-context';

/** Of the queries that trained the encoder, at most this many teach the features that do not come from it. */
const MAX_ENCODER_QUERIES = 2500;

/** At least this share of the training queries have answers that the memory has never heard of. */
const NEW_ANSWER_SHARE = 0.3;

type Example = RunQuery & RankerExample & { ids: string[] };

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
        key: queryKey(text),
        words: matches.words,
        vector: vectors[i] ?? new Float32Array(),
        grades: present,
      });
    }
  }
  return { recalls, remembered };
}

/** For each set of sources, every query's features, made as if its own judgments were unknown. */
async function examplesOf(
  run: RunContext,
  searcher: Searcher,
  queries: RunQuery[],
  variants: FeatureSources[],
  unlearned: (query: RunQuery) => Unlearned,
): Promise<Example[][]> {
  const examples = variants.map((): Example[] => []);
  for await (const { queries: batch, retrieval } of run.batches(searcher, queries, { from: 0.3, to: 0.8 })) {
    for (const [i, query] of batch.entries()) {
      for (const [v, sources] of variants.entries()) {
        const { ids, rows } = await rankerInput(retrieval, i, sources, unlearned(query));
        examples[v].push({ ...query, ids, rows, gains: ids.map((id) => Math.max(0, query.grades.get(id) ?? 0)) });
      }
    }
  }
  return examples;
}

/** Where every answer was also another query's, the ranker would learn to bury whatever is not in its memory. */
function shareToTreatAsNew(queries: RunQuery[]): number {
  const times = new Map<string, number>();
  for (const id of queries.flatMap(({ grades }) => positivesOf(grades))) times.set(id, (times.get(id) ?? 0) + 1);
  const known = mean(queries.map(({ grades }) => Number(positivesOf(grades).some((id) => times.get(id)! > 1))));
  return Math.max(0, 1 - (1 - NEW_ANSWER_SHARE) / known);
}

function scoreOf(network: Network, { ids, rows, grades }: Example): number {
  return ndcgAt10(idsOf(ids.map((id, i) => ({ id, score: scoreRow(network, rows[i]) })).sort(byRank)), grades);
}

/**
 * Fits the ranker without the memory and with it. The encoder flatters the queries that it trained on, so those teach
 * a first network that does not read it. A second, on the fusion queries, reads everything and corrects the first.
 */
export async function fitRanker(run: RunContext): Promise<Partial<RunState>> {
  const { base, candidate, data, heldOut } = run.state;
  if (data.synthetic) return {};
  const { artifacts } = run.store;
  const roles = await run.roles();
  const training = [...roles.encoder, ...roles.fusion];
  const { searcher } = await run.release(candidate);
  const { recalls, remembered } = await study(run, searcher, training);
  const plain = { alpha: candidate.alpha, wordRecall: WordRecall.of(recalls.values()) };
  const memory = run.settings.memory ? new JudgmentMemory(remembered) : undefined;
  const variants: FeatureSources[] = memory ? [plain, { ...plain, memory }] : [plain];
  const [random, asNew] = [seededRandom(run.settings.seed), shareToTreatAsNew(training)];
  const unlearned = ({ id, grades }: RunQuery): Unlearned => ({
    recalls: recalls.get(id),
    documents: random() < asNew ? positivesOf(grades) : [],
  });
  const seen = sampleOf(roles.encoder, MAX_ENCODER_QUERIES);
  const all = await examplesOf(run, searcher, [...seen, ...(await run.fusionQueries())], variants, unlearned);

  const fitter = new RankerFitter(await run.device('cpu'), random);
  const fits: { network: Network; scores: HeldOutScores }[] = [];
  for (const [v, examples] of all.entries()) {
    await run.report(0.8 + 0.1 * v, 'fitting');
    const names = featureNames(candidate, v > 0);
    const first = await fitter.fit(examples.slice(0, seen.length), names.lexical.length);
    const fit = (fitted: Example[]): Promise<Network> => fitter.fit(fitted, names.all.length, first);
    const unseen = examples.slice(seen.length);
    const scores = await crossValidate(unseen, async (fitted) => scoreOf.bind(null, await fit(fitted)));
    fits.push({ network: await fit(unseen), scores });
  }

  const learned = await learnedQueries(artifacts, base);
  for (const { text } of training) learned.add(queryKey(text));
  const model = encodeRanker({ ...plain, networks: { plain: fits[0].network, withMemory: fits[1]?.network } });
  return {
    heldOut: { ...heldOut, ranker: fits.at(-1)!.scores, ...(memory && { 'ranker-no-memory': fits[0].scores }) },
    candidate: {
      ...candidate,
      ranker: { model: await artifacts.put(model), memory: memory && (await artifacts.put(memory.encode())) },
      learnedFrom: await putJson(artifacts, [...learned].sort()),
    },
  };
}
