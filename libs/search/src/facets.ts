import { byIdDescending, type Document, type Facet, sum } from '@tandem/contracts';
import { valuesOf } from './filter';

/** The commonest values of a field. A document counts once for each different value that it has. */
export function facetOf(documents: readonly Document[], field: string, size: number): Facet {
  const counts = new Map<string, number>();
  let missing = 0;
  for (const document of documents) {
    const values = valuesOf(document, field).map(String);
    if (values.length === 0) missing++;
    for (const value of values.length > 1 ? new Set(values) : values) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const values = [...counts]
    .map(([value, count]) => ({ value, count }))
    .sort((a, b) => b.count - a.count || byIdDescending(b.value, a.value));
  return { field, values: values.slice(0, size), other: sum(values.slice(size).map(({ count }) => count)), missing };
}
