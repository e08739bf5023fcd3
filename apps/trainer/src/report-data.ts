import { hash } from 'node:crypto';
import { type JudgedQuery, positivesOf } from '@tandem/contracts';
import type { Trial } from '@tandem/evaluation';
import type { Replica } from '@tandem/search';

/** Tells a report's reader whether two runs saw the same judgments. */
export function judgmentsHash(judged: readonly JudgedQuery[]): string {
  return hash('sha256', JSON.stringify(judged.map((query) => ({ ...query, grades: [...query.grades] })))).slice(0, 16);
}

/** Sorts the queries by language and by tag. One that names no language has those of its answers. */
export async function languagesAndTags(
  replica: Replica,
  queries: readonly JudgedQuery[],
): Promise<Trial['segmentsOf']> {
  const entries = await replica.entries(queries.flatMap(({ grades }) => positivesOf(grades)));
  return ({ language, tags = [], grades }) => {
    const spoken = language ? [language] : positivesOf(grades).flatMap((id) => entries.get(id)?.language ?? []);
    return [
      ...[...new Set(spoken)].map((name) => ({ kind: 'language' as const, name })),
      ...[...new Set(tags)].map((name) => ({ kind: 'tag' as const, name })),
    ];
  };
}
