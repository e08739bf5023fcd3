import { type Query, queryKey, type Split, wordsKey } from '@tandem/contracts';

const DRAWN_SHARE = 0.15;
const FUSION_SHARE = 0.2;
/** How many given queries make a split of their own: never fewer than `least`, and `enough` beside a given train split. */
const GIVEN = { least: 2, enough: 30 };

/** What a release records of a query that it learned from. Queries with the same words count as seen together. */
export function seenKey({ text }: Pick<Query, 'text'>): string {
  return wordsKey(queryKey(text));
}

/** Two independent numbers from 0 to 1 that a query keeps for good, whatever else is in the collection. */
function lots(key: string): { split: number; role: number } {
  return { split: parseInt(key.slice(0, 8), 16) / 2 ** 32, role: parseInt(key.slice(8), 16) / 2 ** 32 };
}

function placeOf(query: Query): { key: string; split: Split; isGiven: boolean } {
  const key = seenKey(query);
  if (query.split === 'dev' || query.split === 'test') return { key, split: query.split, isGiven: true };
  const lot = lots(key).split;
  return { key, split: lot < DRAWN_SHARE ? 'test' : lot < 2 * DRAWN_SHARE ? 'dev' : 'train', isGiven: false };
}

/**
 * Sorts queries into splits. Those marked dev or test go there, and a share of the others is drawn into each by hash.
 * A few marked queries join the drawn ones. A given split of a useful size stands alone, as a benchmark's must.
 *
 * `learned` holds the `seenKey` of each query that a release learned from. Such a query cannot judge that release: it
 * is never drawn, and if it is marked dev or test it is left out.
 */
export function splitQueries<T extends Query>(
  queries: readonly T[],
  learned: ReadonlySet<string> = new Set(),
): Record<Split, T[]> {
  const places = queries.map(placeOf);
  const marked = new Set(places.flatMap(({ key, isGiven }) => (isGiven ? key : [])));
  const counts = { train: { given: 0, drawn: 0 }, dev: { given: 0, drawn: 0 }, test: { given: 0, drawn: 0 } };
  for (const { split, isGiven } of places) counts[split][isGiven ? 'given' : 'drawn']++;

  const splits: Record<Split, T[]> = { train: [], dev: [], test: [] };
  queries.forEach((query, i) => {
    const { key, split, isGiven } = places[i];
    const { given, drawn } = counts[split];
    const standsAlone = given >= Math.max(GIVEN.least, drawn / 2) || (query.split === 'train' && given >= GIVEN.enough);
    if (!isGiven) splits[standsAlone || learned.has(key) || marked.has(key) ? 'train' : split].push(query);
    else if (!learned.has(key)) splits[split].push(query);
  });
  return splits;
}

/** What each query is for in a tuning run. No step sees a query that an earlier step learned from. */
export type Roles<T> = Record<'encoder' | 'fusion' | 'dev' | 'test', T[]>;

/** `learned` is as for `splitQueries`, of the release that the run starts from. */
export function assignRoles<T extends Query>(queries: readonly T[], learned: ReadonlySet<string>): Roles<T> {
  const { train, dev, test } = splitQueries(queries, learned);
  const heldOut = new Set([...dev, ...test].map(seenKey));
  const free = train.filter((query) => !heldOut.has(seenKey(query)));
  return {
    encoder: free.filter((query) => lots(seenKey(query)).role >= FUSION_SHARE),
    fusion: free.filter((query) => lots(seenKey(query)).role < FUSION_SHARE),
    dev,
    test,
  };
}
