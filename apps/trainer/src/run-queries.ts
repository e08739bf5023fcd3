import { type Artifacts, getJson, type JudgedQuery, putJson } from '@tandem/contracts';
import type { Roles } from '@tandem/evaluation';
import { sampleOf } from '@tandem/lists';
import type { CorpusQuery } from '@tandem/training';

const MAX_FUSION_QUERIES = 2000;

export type RunQuery = JudgedQuery & CorpusQuery;

type StoredQuery = Omit<RunQuery, 'grades'> & { grades: [string, number][] };

function mapRoles<A, B>(roles: Roles<A>, change: (query: A) => B): Roles<B> {
  return Object.fromEntries(Object.entries(roles).map(([role, queries]) => [role, queries.map(change)])) as Roles<B>;
}

export function saveRoles(artifacts: Artifacts, roles: Roles<RunQuery>): Promise<string> {
  return putJson(
    artifacts,
    mapRoles(roles, (query): StoredQuery => ({ ...query, grades: [...query.grades] })),
  );
}

export async function loadRoles(artifacts: Artifacts, key: string): Promise<Roles<RunQuery>> {
  const stored = await getJson<Roles<StoredQuery>>(artifacts, key);
  return mapRoles(stored, (query) => ({ ...query, grades: new Map(query.grades) }));
}

/** The queries that fit the methods and choose among them. */
export function fusionQueries({ fusion }: Roles<RunQuery>): RunQuery[] {
  return sampleOf(fusion, MAX_FUSION_QUERIES);
}
