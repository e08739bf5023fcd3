import { type JudgedQuery, queryKey } from '@tandem/contracts';
import type { OpenQuery } from '@tandem/search';
import type { Store } from '@tandem/store';

const LOGGED = { read: 400, asked: 30 };
const STORED = 20;

/** The id that a query gets when it is first judged from a search. Typing it again gives the same one. */
export function idForQuery(text: string): string {
  return `q-${queryKey(text)}`;
}

/** The queries to look for unjudged pairs in: the log's commonest and the stored ones, those with the fewest judgments first. */
export async function openQueries({ log, judgments }: Store, collectionId: number): Promise<OpenQuery[]> {
  const logged = new Map<string, OpenQuery>();
  for (const { key, text, documentId, count } of await log.top(collectionId, LOGGED.read)) {
    const query: OpenQuery = logged.get(key) ?? {
      id: idForQuery(text),
      text,
      grades: new Map(),
      searches: 0,
      flagged: [],
    };
    logged.set(key, query);
    if (documentId) query.flagged.push(documentId);
    else query.searches = count;
  }
  const unlogged: JudgedQuery[] = [];
  for (const stored of await judgments.leastJudged(
    collectionId,
    STORED,
    [...logged.values()].map(({ text }) => text),
  )) {
    const query = logged.get(queryKey(stored.text));
    if (query) Object.assign(query, stored);
    else unlogged.push(stored);
  }
  const fewestFirst = (a: JudgedQuery, b: JudgedQuery): number => a.grades.size - b.grades.size;
  return [
    ...[...logged.values()].sort(fewestFirst).slice(0, LOGGED.asked),
    ...unlogged.map((query) => ({ ...query, searches: 0, flagged: [] })),
  ];
}
