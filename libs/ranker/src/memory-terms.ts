import type { Evidence } from './recollection';

/** A candidate that is further behind the best than this, in the network's score, counts as only this far behind. */
const MAX_GAP = 20;

interface MemoryTerm {
  name: string;
  /** The weight before any fitting. A fit scales it, and never changes its sign. */
  start: number;
  /** It reads the query's own judgments, which training leaves out, and so keeps its starting weight. */
  isFixed?: boolean;
  /** `gap` is how far the network put the document behind its best candidate. */
  value(evidence: Evidence, gap: number): number;
}

/**
 * What the memory adds to the network's score. Every term is 0 for a document that no similar query judged, whether or
 * not other queries did. So having no judgments, or having many, moves nothing by itself.
 */
export const MEMORY_TERMS: readonly MemoryTerm[] = [
  { name: 'memory: relevant to a similar query', start: 0.5, value: ({ nearestFor }) => nearestFor ** 2 },
  { name: 'memory: relevant to a near twin', start: 0.5, value: ({ nearestFor }) => nearestFor ** 4 },
  { name: 'memory: votes for', start: 0.25, value: ({ votesFor }) => Math.log1p(10 * votesFor) },
  { name: 'memory: relevant beside a leader', start: 0.5, value: ({ besideLeader }) => besideLeader },
  { name: 'memory: relevant to a similar meaning', start: 0.5, value: ({ nearestVector }) => nearestVector ** 2 },
  { name: 'memory: relevant to the same meaning', start: 0.5, value: ({ nearestVector }) => nearestVector ** 4 },
  { name: 'memory: mean meaning', start: 0.5, value: ({ meanVector }) => meanVector ** 2 },
  { name: 'memory: wrong for a similar query', start: -0.5, value: ({ nearestAgainst }) => nearestAgainst ** 2 },
  { name: 'memory: votes against', start: -0.15, value: ({ votesAgainst }) => Math.log1p(10 * votesAgainst) },
  // These close a share of the gap, so that a document which only the memory knows of can reach the top.
  { name: 'memory: lifted by a similar query', start: 0.15, value: ({ nearestFor }, gap) => gap * nearestFor ** 2 },
  { name: 'memory: lifted by a near twin', start: 0.15, value: ({ nearestFor }, gap) => gap * nearestFor ** 4 },
  { name: 'memory: lifted by meaning', start: 0.15, value: ({ nearestVector }, gap) => gap * nearestVector ** 4 },
  { name: 'memory: lifted by a leader', start: 0.1, value: ({ besideLeader }, gap) => gap * besideLeader },
  { name: 'memory: graded for this query', start: 3, isFixed: true, value: ({ ownGrade }) => ownGrade },
  {
    name: 'memory: lifted by this query',
    start: 1,
    isFixed: true,
    value: ({ ownGrade }, gap) => gap * Math.max(0, ownGrade),
  },
];

/** For each candidate, the value of each of `MEMORY_TERMS`. `scores` are the network's. */
export function memoryRows(scores: readonly number[], evidence: readonly Evidence[]): number[][] {
  const best = Math.max(...scores);
  return evidence.map((each, i) => MEMORY_TERMS.map((term) => term.value(each, Math.min(MAX_GAP, best - scores[i]))));
}
