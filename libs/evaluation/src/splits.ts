import { type Query, queryKey, type Split, wordsKey } from '@tandem/contracts';

const MADE_SPLIT_SHARE = 0.15;
const FUSION_SHARE = 0.2;

/** Two independent numbers from 0 to 1 that a query keeps for good, whatever else is in the collection. */
function lots(text: string): { split: number; role: number } {
  const key = wordsKey(queryKey(text));
  return { split: parseInt(key.slice(0, 8), 16) / 2 ** 32, role: parseInt(key.slice(8), 16) / 2 ** 32 };
}

/**
 * Sorts queries into splits. A given dev or test split is kept as it is. One that is missing is made, by hash,
 * from the train queries and those without a split.
 */
export function splitQueries<T extends Query>(queries: readonly T[]): Record<Split, T[]> {
  const given = new Set(queries.map(({ split }) => split));
  const splits: Record<Split, T[]> = { train: [], dev: [], test: [] };
  for (const query of queries) {
    const lot = lots(query.text).split;
    const drawn = lot < MADE_SPLIT_SHARE ? 'test' : lot < 2 * MADE_SPLIT_SHARE ? 'dev' : 'train';
    const held = query.split === 'dev' || query.split === 'test' ? query.split : undefined;
    splits[held ?? (given.has(drawn) ? 'train' : drawn)].push(query);
  }
  return splits;
}

/** What each query is for in a tuning run. No step sees a query that an earlier step learned from. */
export type Roles<T> = Record<'encoder' | 'fusion' | 'dev' | 'test', T[]>;

/** `learned` holds the keys of the queries that the live release learned from, which can no longer judge it. */
export function assignRoles<T extends Query>(queries: readonly T[], learned: ReadonlySet<string>): Roles<T> {
  const { train, dev, test } = splitQueries(queries);
  const heldOut = new Set([...dev, ...test].map(({ text }) => queryKey(text)));
  const free = train.filter(({ text }) => !heldOut.has(queryKey(text)));
  return {
    encoder: free.filter(({ text }) => lots(text).role >= FUSION_SHARE),
    fusion: free.filter(({ text }) => lots(text).role < FUSION_SHARE),
    dev: dev.filter(({ text }) => !learned.has(queryKey(text))),
    test,
  };
}
