import { fieldNames, idsOf, mean, queryKey, type ReleaseSpec, type Scored, sum } from '@tandem/contracts';
import type { Blend, Candidates, FeatureSources, Recalls, Recollection } from '@tandem/fusion';
import { convex, DENSE_MEMORY_FEATURES, MEMORY_FEATURES, rankBlend } from '@tandem/fusion';
import { sideFeatureNames, sideFeatures, wordFeatureNames, wordFeatures } from '@tandem/fusion';
import { compileFilter } from './filter';
import type { Retrieval } from './retrieval';

/** How many of the best mixed candidates the ranker scores. */
const DEPTH = 40;

/** One query as the learned ranker reads it. */
export interface RankerInput {
  ids: string[];
  rows: Float32Array[];
  /** The mix that picked the candidates, and what it ranks after them. */
  mix: Blend;
  rest: Scored[];
  /** With the scores of the memory's nominees too. */
  candidates: Candidates;
}

/** What a training query's features are made without. */
export interface Unlearned {
  /** What the query itself added to the `WordRecall`. */
  recalls?: Recalls;
  /** Documents to treat as if nobody had judged them. */
  documents?: readonly string[];
}

/**
 * The features that need no encoder come first: every judged query can teach those, even one the encoder trained on.
 * Stored rankers depend on each feature's place and meaning, so changing one takes a new version of their format.
 */
export function featureNames(spec: ReleaseSpec, withMemory: boolean): { lexical: string[]; all: string[] } {
  const fields = fieldNames(spec);
  const lexical = [
    ...wordFeatureNames(fields),
    ...sideFeatureNames('bm25'),
    'query length',
    ...(withMemory ? MEMORY_FEATURES : []),
  ];
  const dense = [
    ...(withMemory ? DENSE_MEMORY_FEATURES : []),
    ...sideFeatureNames('dense'),
    'mixed score',
    'dense: first chunk',
    'dense: mean chunk',
    ...(spec.encoder?.fieldVectors ? fields.map((field) => `dense: ${field}`) : []),
  ];
  return { lexical, all: spec.encoder ? [...lexical, ...dense] : lexical };
}

/** The memory may name documents that have since been deleted, or that the filter turns away. */
async function nomineesOf(
  { parts, options }: Retrieval,
  recollection: Recollection,
  known: string[],
): Promise<string[]> {
  const passes = options.filter ? compileFilter(options.filter) : () => true;
  const documents = await parts.documents(recollection.nominees(new Set(known)));
  return documents.flatMap((document) => (document && passes(document) ? document.id : []));
}

async function denseRows(
  { spec, parts }: Retrieval,
  vector: Float32Array,
  { dense }: Candidates,
  mixed: Scored[],
  ids: string[],
): Promise<number[][]> {
  const rows = sideFeatures('dense', dense.top, dense.union, ids);
  // A text in one chunk has nothing to add to its score.
  (await parts.dense!.index.features(vector, ids, 2)).forEach(({ chunks, fields }, i) => {
    const cosines = chunks.map(({ cosine }) => cosine);
    const best = cosines.reduce((most, cosine) => Math.max(most, cosine), cosines[0] ?? 0);
    rows[i].push(
      mixed[Math.min(i, DEPTH, mixed.length - 1)]?.score ?? 0,
      (cosines[0] ?? 0) - best,
      mean(cosines) - best,
    );
    if (spec.encoder!.fieldVectors) rows[i].push(...fields.map((cosine) => cosine || 0));
  });
  return rows;
}

/** Each candidate's groups of features end to end. The rows share one buffer, since making one is slow. */
function joined(candidates: number[][][]): Float32Array[] {
  const width = sum(candidates[0]?.map(({ length }) => length) ?? []);
  const all = new Float32Array(candidates.length * width);
  let at = 0;
  return candidates.map((groups) => {
    for (const group of groups) for (let f = 0; f < group.length; f++) all[at++] = group[f];
    return all.subarray(at - width, at);
  });
}

/** The candidates and features of one query of a batch.  */
export async function rankerInput(
  retrieval: Retrieval,
  position: number,
  { alpha, wordRecall, memory }: FeatureSources,
  own: Unlearned = {},
): Promise<RankerInput> {
  const { parts, lexicalOptions, options } = retrieval;
  const text = retrieval.texts[position];
  const vector = parts.dense && (await retrieval.vectors())[position];
  const retrieved = (await retrieval.candidates())[position];
  const mix = convex(retrieved, alpha);
  const mixed = rankBlend(mix);
  const leaders = idsOf(mixed.slice(0, DEPTH));

  const { words } = await parts.lexical.matches(text, [], lexicalOptions);
  const recollection = memory?.recall(words, leaders, {
    key: options.isJudged ? queryKey(text) : undefined,
    documents: own.documents,
  });
  const nominees = recollection ? await nomineesOf(retrieval, recollection, leaders) : [];
  const ids = [...leaders, ...nominees];
  const candidates = await retrieval.widened(position, nominees);

  const recalls = words.map(({ term }) => wordRecall.recall(term, own.recalls));
  const wordRows = wordFeatures(await parts.lexical.matches(text, ids, lexicalOptions), recalls);
  const lexicalRows = sideFeatures('lexical', candidates.lexical.top, candidates.lexical.union, ids);
  const meaningRows = vector && (await denseRows(retrieval, vector, candidates, mixed, ids));
  const length = [Math.log1p(words.length)];
  const rows = joined(
    ids.map((id, i) => [
      wordRows[i],
      lexicalRows[i],
      length,
      recollection?.features(id, vector) ?? [],
      meaningRows?.[i] ?? [],
    ]),
  );
  return { ids, rows, mix, candidates, rest: mixed.slice(DEPTH).filter(({ id }) => !nominees.includes(id)) };
}
