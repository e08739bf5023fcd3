import type { JudgedQuery, Suggestion } from '@tandem/contracts';
import type { JudgedRanking } from '@tandem/evaluation';
import { rankJudged, type Searcher } from '@tandem/search';

const DEPTH = 10;
/** A second pair of one query teaches less than a first pair of another. */
const REPEAT_FACTOR = 0.7;

export interface OpenQuery extends JudgedQuery {
  /** How often it was searched, if that is logged. */
  searches: number;
  /** By document, how many more searchers said that it helped than that it did not. */
  feedback: Map<string, number>;
}

function reciprocalRank({ ranking }: JudgedRanking, id: string): number {
  return 1 / (ranking.indexOf(id) + 1 || Infinity);
}

function feedbackStrength({ feedback }: Suggestion): number {
  return feedback === undefined ? -1 : Math.abs(feedback);
}

/**
 * The unjudged pairs whose grade would say most. Those with feedback lead, and then those that are high in the live
 * ranking, disputed by the two sides, and often asked. `pause` is awaited between steps, and may throw to stop.
 */
export async function suggestPairs(
  searcher: Searcher,
  queries: readonly OpenQuery[],
  { limit, pause }: { limit: number; pause: () => Promise<void> },
): Promise<Suggestion[]> {
  const { method } = searcher.spec;
  const rankings = await rankJudged(
    searcher,
    queries,
    searcher.parts.dense ? [method, 'bm25', 'dense'] : [method, 'bm25'],
    { afterBatch: pause },
  );
  const suggestions: Suggestion[] = [];
  for (const [q, { id: queryId, text: query, grades, searches, feedback }] of queries.entries()) {
    await pause();
    const { ranking } = rankings[method][q];
    const present = (await searcher.parts.documents([...feedback.keys()])).flatMap((document) => document?.id ?? []);
    const demand = (1 + Math.log1p(searches)) / Math.sqrt(1 + grades.size);
    const own = [...new Set([...present, ...ranking.slice(0, DEPTH)])]
      .filter((id) => !grades.has(id))
      .map((documentId): Suggestion => {
        const rank = ranking.indexOf(documentId) + 1 || null;
        const [lexical, dense] = [rankings.bm25, rankings.dense ?? rankings.bm25].map((side) =>
          reciprocalRank(side[q], documentId),
        );
        const dispute = Math.abs(lexical - dense);
        const why = present.includes(documentId) ? 'feedback' : dispute > 0.4 ? 'disputed' : 'high rank';
        const value = demand * (why === 'feedback' ? 3 : (1 + dispute) / Math.log2(rank! + 1));
        return { queryId, query, documentId, rank, searches, why, feedback: feedback.get(documentId), value };
      })
      .sort((a, b) => b.value - a.value);
    suggestions.push(...own.map((each, i) => ({ ...each, value: each.value * REPEAT_FACTOR ** i })));
  }
  return suggestions.sort((a, b) => feedbackStrength(b) - feedbackStrength(a) || b.value - a.value).slice(0, limit);
}
