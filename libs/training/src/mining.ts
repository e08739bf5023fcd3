import { type Random, shuffled } from '@tandem/compute';
import { type Grades, idsOf, positivesOf, type RunSettings, type Scored } from '@tandem/contracts';
import { ndcgAt10 } from '@tandem/evaluation';
import { type Candidates, convex, rankBlend } from '@tandem/fusion';

/** BM25 struggles with a query when its nDCG@10 is under this. */
const STRUGGLE_THRESHOLD = 0.5;
const SPARE_NEGATIVES = 2;
/** A query with dozens of answers must not fill the batches. */
const MAX_POSITIVES = 3;
const ALPHA_OF = { antagonist: 0.5, bm25: 0, dense: 1 };

export interface MinedPair {
  positive: string;
  /** Hardest first. */
  negatives: string[];
  /** How many of the negatives, from the start, are antagonists. */
  antagonists: number;
}

export interface MiningOptions extends Pick<RunSettings, 'negatives' | 'mining' | 'easyShare' | 'margin'> {
  identitiesOf: (id: string) => readonly string[];
  random: Random;
}

function scoresById(list: readonly Scored[]): Map<string, number> {
  return new Map(list.map(({ id, score }) => [id, score]));
}

/**
 * Antagonist negative sampling (Posokhov et al., 2026): for the queries where BM25 struggles, the negatives are the
 * documents that both retrievers score above the positive, which no fusion could put right. Tandem tops them up from
 * the best fused documents, and keeps a share of the easy queries. `candidates` must include the positives.
 */
export function minePairs(candidates: Candidates, grades: Grades, options: MiningOptions): MinedPair[] {
  const { identitiesOf, margin, mining } = options;
  const isEasy = ndcgAt10(idsOf(candidates.lexical.top), grades) >= STRUGGLE_THRESHOLD;
  if (isEasy && options.random() >= options.easyShare) return [];

  const dense = scoresById(candidates.dense.union);
  const lexical = scoresById(candidates.lexical.union);
  const positives = positivesOf(grades).filter((id) => dense.has(id));
  const taken = new Set(positives.flatMap(identitiesOf));
  const wrong = idsOf(rankBlend(convex(candidates, ALPHA_OF[mining]))).filter((id) => {
    const isNew = dense.has(id) && !identitiesOf(id).some((identity) => taken.has(identity));
    if (isNew) for (const identity of identitiesOf(id)) taken.add(identity);
    return isNew;
  });

  const count = options.negatives && options.negatives + SPARE_NEGATIVES;
  const best = shuffled(positives, options.random).sort((a, b) => grades.get(b)! - grades.get(a)!);
  return best.slice(0, MAX_POSITIVES).map((positive) => {
    const lead = (scores: Map<string, number>, id: string): number => scores.get(id)! - scores.get(positive)!;
    const allowed = wrong.filter((id) => grades.has(id) || lead(dense, id) <= margin);
    const antagonists = allowed
      .filter((id) => mining === 'antagonist' && lead(dense, id) > 0 && lead(lexical, id) > 0)
      .slice(0, count);
    const negatives = [...new Set([...antagonists, ...allowed])].slice(0, count);
    return { positive, negatives, antagonists: antagonists.length };
  });
}
