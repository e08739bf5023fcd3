import type { Scored } from '@tandem/contracts';

/** The rank of a document that the retriever did not bring. */
const UNRANKED = 100;

/** Where one candidate stands in one retriever's list. */
export interface Standing {
  score: number;
  /** From 0. */
  rank: number;
  /** The list's scores at some ranks, and the distance from the best to the least. */
  list: { best: number; second: number; tenth: number; least: number; spread: number };
}

/** One for each of `ids`. `union` may lack those that the retriever cannot score. */
export function standings(
  side: 'lexical' | 'dense',
  { top, union }: { top: readonly Scored[]; union: readonly Scored[] },
  ids: readonly string[],
): Standing[] {
  const scoreAt = (rank: number): number => top[Math.min(rank, top.length - 1)]?.score ?? 0;
  // BM25's list ends where the matches do, and what follows scores 0.
  const [best, least] = [scoreAt(0), side === 'lexical' && top.length < UNRANKED ? 0 : scoreAt(UNRANKED - 1)];
  const list = { best, second: scoreAt(1), tenth: scoreAt(9), least, spread: best - least || 1 };
  const byId = new Map(ids.map((id) => [id, { score: least, rank: UNRANKED, list }]));
  for (let rank = 0; rank < top.length && rank < UNRANKED; rank++) {
    const own = byId.get(top[rank].id);
    if (own) own.rank = rank;
  }
  for (const { id, score } of union) {
    const own = byId.get(id);
    if (own) own.score = score;
  }
  return ids.map((id) => byId.get(id)!);
}
