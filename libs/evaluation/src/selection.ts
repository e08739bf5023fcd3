import type { Method, Query, Selection } from '@tandem/contracts';
import { maxBy, mean } from '@tandem/lists';
import { compare } from './significance';
import { seenKey } from './splits';

const FOLDS = 4;
/** One fold of this many queries is enough to choose on. */
const ENOUGH_HELD_OUT = 400;

/** Each query's nDCG@10 under a fit that did not see it. Null where it was not held out. */
export type HeldOutScores = (number | null)[];

/** Each fold with the rest of the queries. Copies of a query stay together. */
export function allFoldsOf<T extends Query>(queries: readonly T[]): { fitted: T[]; held: T[] }[] {
  const lots = queries.map((query) => parseInt(seenKey(query).slice(-4), 16) % FOLDS);
  return Array.from({ length: FOLDS }, (_, fold) => ({
    fitted: queries.filter((_, i) => lots[i] !== fold),
    held: queries.filter((_, i) => lots[i] === fold),
  })).filter(({ fitted, held }) => fitted.length && held.length);
}

/** The folds to score on: all of them, unless the queries are so many that the first is enough. */
export function foldsOf<T extends Query>(queries: readonly T[]): { fitted: T[]; held: T[] }[] {
  const folds = allFoldsOf(queries);
  return folds[0]?.held.length >= ENOUGH_HELD_OUT ? folds.slice(0, 1) : folds;
}

/** `fit` learns from some queries, and returns how to score another. */
export async function crossValidate<T extends Query>(
  queries: readonly T[],
  fit: (fitted: T[], fold: number) => Promise<(query: T) => number>,
): Promise<HeldOutScores> {
  const scores = new Map<T, number>();
  for (const [fold, { fitted, held }] of foldsOf(queries).entries()) {
    const score = await fit(fitted, fold);
    for (const query of held) scores.set(query, score(query));
  }
  return queries.map((query) => scores.get(query) ?? null);
}

/** The method whose gain over `reference`, less about one standard error, is greatest. Luck alone seldom passes that. */
export function selectMethod(
  scores: Partial<Record<string, HeldOutScores>>,
  reference: Method,
  eligible: readonly Method[],
): { method: Method; selection: Selection } {
  const selection: Selection = {};
  for (const [method, own] of Object.entries(scores)) {
    const shared = [...own!.keys()].filter((i) => own![i] !== null && scores[reference]![i] !== null);
    const [candidate, baseline] = [own!, scores[reference]!].map((all) => shared.map((i) => all[i]!));
    selection[method] = { queries: shared.length, score: mean(candidate), ...compare(candidate, baseline) };
  }
  const cautiousGain = (method: Method): number =>
    method === reference ? 0 : (selection[method].gain + selection[method].low) / 2;
  return { method: maxBy([reference, ...eligible.filter((method) => selection[method])], cautiousGain), selection };
}
