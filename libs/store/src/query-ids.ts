// A query's id is either given by a user, or made from its text. A given id names a query of its own, even where
// another has the same text, as in some test collections: those are twins. A made id stands for its text, and so for
// whichever stored query has the same `queryKey`.
import { idForQuery, idOfText, type Query, queryKey, wordsKey } from '@tandem/contracts';
import { forEachYielding } from '@tandem/runtime';
import type { Transaction } from './database';

type Named = Pick<Query, 'id' | 'text'>;

const MADE_ID = /^q-([0-9a-f]{16}|[0-9a-f]{32})(?:-\d+)?$/;

export function groupedBy<T>(items: Iterable<T>, nameOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const name = nameOf(item);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return groups;
}

/** Stored queries also have ids that were made from their words alone, or by `idOfText`. */
export function hasMadeId({ id, text }: Named, key = queryKey(text)): boolean {
  const named = MADE_ID.exec(id)?.[1];
  return named ? named === key || named === wordsKey(key) : id.length === 16 && id === idOfText(text);
}

/** Orders twins. The first is the main one, which gets the grades that are given by text. */
export function mainFirst<T extends Named>(twins: readonly T[]): T[] {
  return twins.toSorted((a, b) => Number(hasMadeId(a)) - Number(hasMadeId(b)) || (a.id < b.id ? -1 : 1));
}

/** An id for each new query, by its text. The usual one may be taken, by a query that was reworded or has other symbols. */
export async function freeIds(
  tx: Transaction,
  collectionId: number,
  texts: readonly string[],
): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for (let [wanting, attempt] = [texts, 1]; wanting.length; attempt++) {
    await forEachYielding(wanting, (text) => ids.set(text, idForQuery(text) + (attempt > 1 ? `-${attempt}` : '')));
    const rows = await tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM "Query" WHERE "collectionId" = ${collectionId} AND id = ANY(${wanting.map((text) => ids.get(text))}::text[])`;
    const taken = new Set(rows.map(({ id }) => id));
    wanting = wanting.filter((text) => taken.has(ids.get(text)!));
  }
  return ids;
}

/** The id of the stored query that each of these means. Those that mean none are left out. */
export async function storedIds(
  tx: Transaction,
  collectionId: number,
  ids: readonly string[],
): Promise<Map<string, string>> {
  const keyIn = (id: string): string => MADE_ID.exec(id)?.[1] ?? '';
  const wanted = [...new Set(ids)];
  const rows = await tx.$queryRaw<(Named & { key: string })[]>`
    SELECT id, text, key FROM "Query" WHERE "collectionId" = ${collectionId}
      AND (id = ANY(${wanted}::text[]) OR key = ANY(${wanted.map(keyIn).filter(Boolean)}::text[]))`;
  const [own, twins] = [new Set(rows.map(({ id }) => id)), groupedBy(rows, ({ key }) => key)];
  return new Map(
    wanted.flatMap((id) => {
      const stored = own.has(id) ? id : mainFirst(twins.get(keyIn(id)) ?? [])[0]?.id;
      return stored === undefined ? [] : [[id, stored] as const];
    }),
  );
}
