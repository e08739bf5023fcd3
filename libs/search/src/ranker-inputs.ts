import { fieldNames, idsOf, type Matches, queryKey, type ReleaseSpec, type Scored } from '@tandem/contracts';
import { type Blend, type Candidates, convex, rankBlend } from '@tandem/fusion';
import { mean, sum } from '@tandem/lists';
import {
  type Evidence,
  type FeatureSources,
  type Recalls,
  type Recollection,
  type Remembered,
  sideFeatureNames,
  sideFeatures,
  wordFeatureNames,
  wordFeatures,
} from '@tandem/ranker';
import { contentTerms, Language } from '@tandem/sparse';
import { compileFilter } from './filter';
import type { Retrieval } from './retrieval';

/** How many of the best mixed candidates the ranker scores. */
const DEPTH = 40;
const REMEMBERED_WORDS = 64;

/** One query as the learned ranker reads it. */
export interface RankerInput {
  /** The best of the mix, and then those that the memory put forward. */
  ids: string[];
  /** How many are from the mix. */
  retrieved: number;
  rows: Float32Array[];
  /** What the memory says about each. Empty without one. */
  evidence: Evidence[];
  /** The mix that picked the candidates, and what it ranks after them. */
  mix: Blend;
  rest: Scored[];
  /** With the scores of the memory's nominees too. */
  candidates: Candidates;
}

export interface FeatureNames {
  lexical: string[];
  all: string[];
  /** The feature that orders the candidates as they were retrieved. */
  retrieval: string;
}

/**
 * The network's features. Those that need no encoder come first: every judged query can teach those, even one that the
 * encoder trained on. A stored ranker lists the names that it was fitted with, so a new meaning takes a new name.
 */
export function featureNames(spec: ReleaseSpec): FeatureNames {
  const fields = fieldNames(spec);
  const lexical = [...wordFeatureNames(fields), ...sideFeatureNames('bm25'), 'query length'];
  const dense = [
    ...sideFeatureNames('dense'),
    'mixed score',
    'dense: first chunk',
    'dense: mean chunk',
    ...(spec.encoder?.fieldVectors ? fields.map((field) => `dense: ${field}`) : []),
  ];
  return spec.encoder
    ? { lexical, all: [...lexical, ...dense], retrieval: 'mixed score' }
    : { lexical, all: lexical, retrieval: 'bm25: score against the best' };
}

/** A query as the memory compares it: by its words as typed, and as they were matched or corrected in the index. */
export function asRemembered(
  { lexical: { language } }: ReleaseSpec,
  text: string,
  matched: Matches['words'],
): Pick<Remembered, 'key' | 'terms'> {
  const typed = contentTerms(text, language).map((key) => key.slice(Language.of(language).prefix.length));
  const terms = [...new Set([...matched.map(({ term }) => term), ...typed])];
  return { key: queryKey(text), terms: terms.slice(0, REMEMBERED_WORDS) };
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

/** The candidates and features of one query of a batch. A training query gives what it added to the `WordRecall`. */
export async function rankerInput(
  retrieval: Retrieval,
  position: number,
  { alpha, wordRecall, memory }: FeatureSources,
  ownRecalls?: Recalls,
): Promise<RankerInput> {
  const { parts, lexicalOptions, options } = retrieval;
  const text = retrieval.texts[position];
  const vector = parts.dense && (await retrieval.vectors())[position];
  const mix = convex((await retrieval.candidates())[position], alpha);
  const mixed = rankBlend(mix);
  const leaders = idsOf(mixed.slice(0, DEPTH));

  const { words } = await parts.lexical.matches(text, [], lexicalOptions);
  const recollection = memory?.recall(asRemembered(retrieval.spec, text, words), leaders, {
    leaveOut: options.isJudged,
  });
  const nominees = recollection ? await nomineesOf(retrieval, recollection, leaders) : [];
  const ids = [...leaders, ...nominees];
  const candidates = await retrieval.widened(position, nominees);

  const recalls = words.map(({ term }) => wordRecall.recall(term, ownRecalls));
  const wordRows = wordFeatures(await parts.lexical.matches(text, ids, lexicalOptions), recalls);
  const lexicalRows = sideFeatures('lexical', candidates.lexical.top, candidates.lexical.union, ids);
  const meaningRows = vector && (await denseRows(retrieval, vector, candidates, mixed, ids));
  const length = [Math.log1p(words.length)];
  const rows = joined(ids.map((_, i) => [wordRows[i], lexicalRows[i], length, meaningRows?.[i] ?? []]));
  const evidence = recollection ? ids.map((id) => recollection.evidence(id, vector)) : [];
  return {
    ids,
    retrieved: leaders.length,
    rows,
    evidence,
    mix,
    candidates,
    rest: mixed.slice(DEPTH).filter(({ id }) => !nominees.includes(id)),
  };
}
