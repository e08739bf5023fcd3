import type { Scored } from '@tandem/contracts';

const NAMES = [
  'score',
  'score against the best',
  'normalised',
  'log rank',
  'reciprocal rank',
  'lead of the best',
  'lead over the tenth',
];
/** The rank of a document that the side did not bring. */
const UNRANKED = 100;

export function sideFeatureNames(side: string): string[] {
  return NAMES.map((name) => `${side}: ${name}`);
}

/** One retriever's view of each candidate, and the shape of its list. `scores` may lack those that it cannot score. */
export function sideFeatures(
  side: 'lexical' | 'dense',
  top: readonly Scored[],
  scores: readonly Scored[],
  ids: readonly string[],
): number[][] {
  const rows = new Map(ids.map((id, row) => [id, row]));
  const scoreAt = (rank: number): number => top[Math.min(rank, top.length - 1)]?.score ?? 0;
  // BM25's list ends where the matches do, and what follows scores 0.
  const [best, least] = [scoreAt(0), side === 'lexical' && top.length < UNRANKED ? 0 : scoreAt(UNRANKED - 1)];
  const spread = best - least || 1;
  const [ranks, values] = [ids.map(() => UNRANKED), ids.map(() => least)];
  for (let rank = 0; rank < top.length && rank < UNRANKED; rank++) {
    const row = rows.get(top[rank].id);
    if (row !== undefined) ranks[row] = rank;
  }
  for (const { id, score } of scores) {
    const row = rows.get(id);
    if (row !== undefined) values[row] = score;
  }
  return values.map((score, row) => [
    side === 'lexical' ? Math.log1p(score) : score,
    side === 'lexical' ? score / (best || 1) : score - best,
    Math.max(-1, (score - least) / spread),
    Math.log1p(ranks[row]),
    1 / (ranks[row] + 1),
    (best - scoreAt(1)) / spread,
    (best - scoreAt(9)) / spread,
  ]);
}
