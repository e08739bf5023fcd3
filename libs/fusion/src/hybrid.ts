import { idsOf, type Normalisation, type Scored } from '@tandem/contracts';
import { distribution, fixedRange, minMax, reciprocalRank, theoreticalMinMax } from './normalisers';
import { ScoreTable } from './score-table';

export interface Side {
  /** This retriever's own best documents, in order. */
  top: Scored[];
  /** Its true score for every document that either retriever found. */
  union: Scored[];
}

/** What the two retrievers found for one query. */
export interface Candidates {
  dense: Side;
  lexical: Side;
}

/** A fusion before it is added up: normalised lists and their weights. Explanations read it as it is. */
export type Blend = Partial<Record<'dense' | 'lexical' | 'fuzzy' | 'ranker', { list: Scored[]; weight: number }>>;

const LESER_DEPTH = 20;

export function rankBlend(blend: Blend): Scored[] {
  const parts = Object.values(blend);
  return new ScoreTable(parts.map(({ list }) => list)).top(
    parts.map(({ weight }) => weight),
    Infinity,
  );
}

function sides(dense: Scored[], lexical: Scored[], weights = [1, 1]): Required<Pick<Blend, 'dense' | 'lexical'>> {
  return { dense: { list: dense, weight: weights[0] }, lexical: { list: lexical, weight: weights[1] } };
}

/** `alpha * dense + (1 - alpha) * bm25`. `static`, QDAP and the oracle are all this, and differ only in their alpha. */
export function convex(
  { dense, lexical }: Candidates,
  alpha: number,
  normalisation: Normalisation = 'min-max',
): ReturnType<typeof sides> {
  const weights = [alpha, 1 - alpha];
  if (normalisation === 'rank') return sides(reciprocalRank(dense.top), reciprocalRank(lexical.top), weights);
  if (normalisation === 'min-max') return sides(minMax(dense.union), minMax(lexical.union), weights);
  return sides(theoreticalMinMax(-1)(dense.union), theoreticalMinMax(0)(lexical.union), weights);
}

export function rrf({ dense, lexical }: Candidates): Blend {
  return sides(reciprocalRank(dense.top), reciprocalRank(lexical.top));
}

/** As in Qdrant, over each side's own list. */
export function dbsf({ dense, lexical }: Candidates): Blend {
  return sides(distribution(dense.top), distribution(lexical.top));
}

export function dbsfFixed({ dense, lexical }: Candidates, ranges: Record<keyof Candidates, [number, number]>): Blend {
  return sides(fixedRange(ranges.dense)(dense.union), fixedRange(ranges.lexical)(lexical.union));
}

/** DBSF+: one dense search, fused with a word-by-word fuzzy score of its hits. */
export function dbsfPlus(dense: Scored[], fuzzy: Scored[]): Blend {
  return { dense: { list: distribution(dense), weight: 1 }, fuzzy: { list: distribution(fuzzy), weight: 1 } };
}

/** LeSeR (Purbey et al., 2024) mixes the two scores of only the dense side's best 20. */
export function leserCandidates({ dense, lexical }: Candidates): Candidates {
  const top = dense.top.slice(0, LESER_DEPTH);
  const kept = new Set(idsOf(top));
  return {
    dense: { top, union: top },
    lexical: { top: lexical.top, union: lexical.union.filter(({ id }) => kept.has(id)) },
  };
}
