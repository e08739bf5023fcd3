import { idsOf, type Matches, queryKey, type ReleaseSpec, type Scored } from '@tandem/contracts';
import { type Blend, type Candidates, convex, rankBlend } from '@tandem/fusion';
import type { DenseCandidate, Evidence, FeatureSources, Recalls, Recollection, Remembered } from '@tandem/ranker';
import { standings, wordMatches } from '@tandem/ranker';
import { contentTerms, Language } from '@tandem/sparse';
import { compileFilter } from '../filter';
import type { Retrieval } from '../retrieval';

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

async function denseCandidates(
  { parts }: Retrieval,
  vector: Float32Array,
  candidates: Candidates,
  mixed: Scored[],
  ids: string[],
): Promise<DenseCandidate[]> {
  const dense = standings('dense', candidates.dense, ids);
  // A text in one chunk has nothing to add to its score.
  return (await parts.dense!.index.features(vector, ids, 2)).map(({ chunks, fields }, i) => ({
    dense: dense[i],
    // The memory's nominees count as just behind the last of the mix's best.
    mixed: mixed[Math.min(i, DEPTH, mixed.length - 1)]?.score ?? 0,
    chunks: chunks.map(({ cosine }) => cosine),
    fields,
  }));
}

/** The candidates and features of one query of a batch. A training query gives what it added to the `WordRecall`. */
export async function rankerInput(
  retrieval: Retrieval,
  position: number,
  { features, alpha, wordRecall, memory }: FeatureSources,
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
  const matches = wordMatches(await parts.lexical.matches(text, ids, lexicalOptions), recalls);
  const rows = features.rows(
    standings('lexical', candidates.lexical, ids).map((bm25, i) => ({ bm25, match: matches[i] })),
    vector && (await denseCandidates(retrieval, vector, candidates, mixed, ids)),
  );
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
