import type { JudgedQuery, Metrics, Miss, QueryChange, Segment, SplitReport } from '@tandem/contracts';
import { mean } from '@tandem/lists';
import { type JudgedRanking, meanMetrics, ndcgAt10 } from './metrics';
import { compare } from './significance';

const LISTED = { changes: 20, misses: 200, segments: 60 };
const TOP = 10;

type Rankings = Record<string, JudgedRanking[]>;

/** How the live release and a candidate ranked the same queries. */
export interface Trial {
  queries: readonly JudgedQuery[];
  /** The live release, as it served and by method. */
  live: JudgedRanking[];
  before: Rankings;
  /** The candidate by method, and the one that it chose. */
  after: Rankings;
  method: string;
  /** The candidate's nDCG@10 at each alpha, for each query. */
  curves: number[][];
  segmentsOf(query: JudgedQuery): Pick<Segment, 'kind' | 'name'>[];
}

function metricsOf(rankings: Rankings): Record<string, Metrics> {
  return Object.fromEntries(Object.entries(rankings).map(([method, results]) => [method, meanMetrics(results)]));
}

function scoresOf(results: readonly JudgedRanking[]): number[] {
  return results.map(({ ranking, grades }) => ndcgAt10(ranking, grades));
}

function segmentsOf({ queries, ...trial }: Trial, before: number[], after: number[], plain?: number[]): Segment[] {
  const members = new Map<string, Pick<Segment, 'kind' | 'name'> & { places: number[] }>();
  queries.forEach((query, i) => {
    for (const segment of trial.segmentsOf(query)) {
      const key = `${segment.kind} ${segment.name}`;
      if (!members.get(key)?.places.push(i)) members.set(key, { ...segment, places: [i] });
    }
  });
  return [...members.values()]
    .sort((a, b) => a.kind.localeCompare(b.kind) || b.places.length - a.places.length)
    .filter(({ kind }, i) => kind !== 'tag' || i < LISTED.segments)
    .map(({ places, ...segment }) => {
      const of = (scores: number[]): number[] => places.map((i) => scores[i]);
      return {
        ...segment,
        queries: places.length,
        before: mean(of(before)),
        after: mean(of(after)),
        withoutMemory: plain && mean(of(plain)),
        comparison: compare(of(after), of(before)),
      };
    });
}

function missesOf(queries: readonly JudgedQuery[], results: JudgedRanking[]): SplitReport['misses'] {
  const all = results.flatMap(({ ranking, grades }, i) =>
    [...grades]
      .filter(([, grade]) => grade > 0)
      .map(([documentId]): Miss => ({
        queryId: queries[i].id,
        documentId,
        rank: ranking.indexOf(documentId) + 1 || null,
      }))
      .filter(({ rank }) => rank === null || rank > TOP),
  );
  const neverRetrieved = all.filter(({ rank }) => rank === null).length;
  return { neverRetrieved, rankedTooLow: all.length - neverRetrieved, examples: all.slice(0, LISTED.misses) };
}

/** Each ranking scored on the judgments of unrelated queries, at offsets that no regular order of ids repeats. */
function mismatchedScores(results: JudgedRanking[]): number[] {
  const offsets = [0.236, 0.382, 0.618, 0.854].map((share) => 1 + Math.floor(share * (results.length - 1)));
  return results.map(({ ranking }, i) =>
    mean(offsets.map((offset) => ndcgAt10(ranking, results[(i + offset) % results.length].grades))),
  );
}

export function splitReport(trial: Trial): SplitReport {
  const { queries, method, curves } = trial;
  const scores = Object.fromEntries(Object.entries(trial.after).map(([name, results]) => [name, scoresOf(results)]));
  const [live, chosen, results] = [scoresOf(trial.live), scores[method], trial.after[method]];
  const plain = method === 'ranker' ? scores['ranker-no-memory'] : undefined;
  const reference = scores.static ?? scores.bm25;
  const gap = mean(scores.oracle ?? []) - mean(reference);
  const gapClosed = (own: number[]): number | undefined => (gap > 0 ? (mean(own) - mean(reference)) / gap : undefined);
  const changes = queries
    .map(({ id, text }, i): QueryChange => ({ id, text, before: live[i], after: chosen[i] }))
    .sort((a, b) => b.after - b.before - (a.after - a.before));
  const tests = Object.entries(scores).map(([name, own]) => {
    const { low, high } = compare(own, new Array<number>(own.length).fill(0));
    const interval = { low: Math.max(0, low), high: Math.min(1, high) };
    return [name, { ...interval, againstLive: compare(own, live), againstStatic: compare(own, reference) }] as const;
  });
  return {
    queries: queries.length,
    before: metricsOf(trial.before),
    after: metricsOf(trial.after),
    live: meanMetrics(trial.live),
    comparison: compare(chosen, live),
    control: compare(chosen, mismatchedScores(results)),
    encoder: scores.dense && trial.before.dense && compare(scores.dense, scoresOf(trial.before.dense)),
    tests: Object.fromEntries(tests),
    alphaCurve: curves[0]?.map((_, i) => mean(curves.map((curve) => curve[i]))),
    gapClosed: gapClosed(chosen),
    gapClosedWithoutMemory: plain && gapClosed(plain),
    segments: segmentsOf(trial, live, chosen, plain),
    wins: changes.filter(({ before, after }) => after > before).slice(0, LISTED.changes),
    losses: changes
      .filter(({ before, after }) => after < before)
      .reverse()
      .slice(0, LISTED.changes),
    misses: missesOf(queries, results),
    unjudgedShare: mean(
      results.flatMap(({ ranking, grades }) => ranking.slice(0, TOP).map((id) => Number(!grades.has(id)))),
    ),
  };
}
