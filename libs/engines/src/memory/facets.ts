import { type Document, type Facet, sum, TopK } from '@tandem/contracts';
import { valuesOf } from '@tandem/search';

/** The commonest values of a field. A document counts once for each different value that it has. */
export function facetOf(documents: readonly Document[], field: string, size: number): Facet {
  const counts = new Map<string, number>();
  let missing = 0;
  for (const document of documents) {
    const values = valuesOf(document, field).map(String);
    if (values.length === 0) missing++;
    for (const value of values.length > 1 ? new Set(values) : values) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const top = new TopK(size);
  for (const [value, count] of counts) if (count >= top.floor) top.offer(value, count);
  const values = top.ranked().map(({ id, score }) => ({ value: id, count: score }));
  return { field, values, other: sum(counts.values()) - sum(values.map(({ count }) => count)), missing };
}
