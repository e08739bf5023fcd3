import { byRank, embeddedText, idsOf, type Method, type Scored } from '@tandem/contracts';
import {
  type Blend,
  type Candidates,
  convex,
  dbsf,
  dbsfFixed,
  dbsfPlus,
  fuzzyScorer,
  leserCandidates,
  rrf,
} from '@tandem/fusion';
import { alphaLogits, type AlphaPredictor, mostLikelyAlpha } from '@tandem/qdap/serving';
import { mapInTurns } from '@tandem/runtime';
import { learnedRanking } from './learned-ranking';
import type { Retrieval } from './retrieval';

/** What a method makes of one query. */
export interface Fusion {
  blend: Blend;
  /** The lists before they were normalised. */
  raw: Partial<Record<keyof Blend, { top: Scored[]; union: Scored[] }>>;
  alpha?: number;
  /** QDAP's logit for each alpha. */
  logits?: number[];
  /** The blend's order, where the method already has it. */
  ordered?: Scored[];
  /** The learned ranker's reasons for a hit. */
  effects?: (id: string) => Record<string, number>;
}

type Fuser = (retrieval: Retrieval) => Promise<Fusion[]>;

async function alone(side: keyof Blend, lists: Promise<Scored[][]>): Promise<Fusion[]> {
  return (await lists).map((list) => ({
    blend: { [side]: { list, weight: 1 } },
    raw: { [side]: { top: list, union: list } },
    ordered: list,
  }));
}

async function blended(
  retrieval: Retrieval,
  blendOf: (candidates: Candidates) => Blend,
  alpha?: number,
): Promise<Fusion[]> {
  return mapInTurns(await retrieval.candidates(), (candidates) => ({
    blend: blendOf(candidates),
    raw: candidates,
    alpha,
  }));
}

/** For the fusions that read only each side's own list. Only an explanation then needs the scores of the other's. */
async function blendedByTops(retrieval: Retrieval, blendOf: (candidates: Candidates) => Blend): Promise<Fusion[]> {
  if (retrieval.options.explain) return blended(retrieval, blendOf);
  const [dense, lexical] = await Promise.all([retrieval.denseTop(), retrieval.lexicalTop()]);
  return dense.map((top, i) => {
    const raw = { dense: { top, union: top }, lexical: { top: lexical[i], union: lexical[i] } };
    return { blend: blendOf(raw), raw };
  });
}

async function predicted(
  retrieval: Retrieval,
  predictor: AlphaPredictor,
  inputs: Promise<Float32Array[]>,
): Promise<Fusion[]> {
  const [all, vectors] = await Promise.all([retrieval.candidates(), inputs]);
  return all.map((candidates, i) => {
    const logits = alphaLogits(predictor, vectors[i]);
    const alpha = mostLikelyAlpha(logits);
    return { blend: convex(candidates, alpha), raw: candidates, alpha, logits };
  });
}

async function fuzzy(retrieval: Retrieval): Promise<Fusion[]> {
  const fusions: Fusion[] = [];
  for (const [i, top] of (await retrieval.denseTop()).entries()) {
    const scoreOf = fuzzyScorer(retrieval.texts[i]);
    const list = await retrieval.mapDocuments(idsOf(top), async (document, at) => ({
      id: top[at].id,
      score: await scoreOf(document ? embeddedText(document, retrieval.fields) : ''),
    }));
    fusions.push({
      blend: dbsfPlus(top, list),
      raw: { dense: { top, union: top }, fuzzy: { top: list.toSorted(byRank), union: list } },
    });
  }
  return fusions;
}

export const FUSERS: Record<Method, Fuser> = {
  bm25: (retrieval) => alone('lexical', retrieval.lexicalTop()),
  dense: (retrieval) => alone('dense', retrieval.denseTop()),
  static: (retrieval) => {
    const { alpha = retrieval.spec.alpha, normalisation } = retrieval.options;
    return blended(retrieval, (candidates) => convex(candidates, alpha, normalisation), alpha);
  },
  rrf: (retrieval) => blendedByTops(retrieval, rrf),
  dbsf: (retrieval) => blendedByTops(retrieval, dbsf),
  'dbsf-fixed': (retrieval) => blended(retrieval, (candidates) => dbsfFixed(candidates, retrieval.spec.ranges)),
  'dbsf-plus': fuzzy,
  leser: (retrieval) => {
    const { alpha = retrieval.spec.leserAlpha } = retrieval.options;
    return blended(retrieval, (candidates) => convex(leserCandidates(candidates), alpha), alpha);
  },
  'qdap-s': (retrieval) => predicted(retrieval, retrieval.parts.qdapS!, retrieval.vectors()),
  'qdap-l': async (retrieval) => {
    const { predictor, encoder } = retrieval.parts.qdapL!;
    return predicted(retrieval, predictor, (await encoder()).embedQueries(retrieval.texts));
  },
  ranker: learnedRanking,
};
