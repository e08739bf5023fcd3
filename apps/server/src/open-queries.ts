import { queryKey } from '@tandem/contracts';
import type { OpenQuery } from '@tandem/judging';
import type { Store } from '@tandem/store';

/** Of the commonest searches that are read, those with the fewest judgments are ranked. */
const SEARCHED = { read: 400, ranked: 30 };
const STORED = 20;

type Demand = Pick<OpenQuery, 'text' | 'searches' | 'feedback'>;

/**
 * The queries to look for `limit` unjudged pairs in: those with the strongest feedback, the log's commonest, and the
 * stored ones with the fewest judgments.
 */
export async function openQueries(
  { log, judgments }: Store,
  collectionId: number,
  limit: number,
): Promise<OpenQuery[]> {
  const demands = new Map<string, Demand>();
  const want = (key: string, text: string, searches: number): Demand =>
    demands.get(key) ?? demands.set(key, { text, searches, feedback: new Map() }).get(key)!;
  for (const { key, text, searches, documentId, count } of await log.unjudgedFeedback(collectionId, limit))
    want(key, text, searches).feedback.set(documentId, count);
  for (const { key, text, count } of await log.searched(collectionId, SEARCHED.read)) want(key, text, count);
  for (const text of await judgments.leastJudged(collectionId, STORED)) want(queryKey(text), text, 0);

  const wanted = [...demands.values()];
  const stored = await judgments.forTexts(
    collectionId,
    wanted.map(({ text }) => text),
  );
  const open = stored.map(({ id, text, judgments }, i) => ({
    ...wanted[i],
    id,
    text,
    grades: new Map(judgments.map(({ documentId, grade }) => [documentId, grade])),
  }));
  const isOnlySearched = ({ searches, feedback }: OpenQuery): boolean => searches > 0 && feedback.size === 0;
  const searched = open.filter(isOnlySearched).sort((a, b) => a.grades.size - b.grades.size);
  return [...open.filter((query) => !isOnlySearched(query)), ...searched.slice(0, SEARCHED.ranked)];
}
