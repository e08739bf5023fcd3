export function inGroupsOf<T>(size: number, items: readonly T[]): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** The mean of nothing is 0. */
export function mean(values: readonly number[]): number {
  return values.length ? sum(values) / values.length : 0;
}

/** The first item with the greatest value. */
export function maxBy<T>(items: readonly T[], valueOf: (item: T) => number): T {
  const values = items.map(valueOf);
  return items[values.reduce((best, value, i) => (value > values[best] ? i : best), 0)];
}

/** At most `count` items, evenly spread. */
export function sampleOf<T>(items: readonly T[], count: number): T[] {
  return items.filter((_, i) => i % Math.max(1, items.length / count) < 1);
}

/** `query` against the row of `matrix` that starts at `start`. Four sums let the processor overlap the additions. */
export function dot(query: Float32Array, matrix: Float32Array, start: number): number {
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  let i = 0;
  for (let at = start | 0; i + 7 < query.length; i += 8, at += 8) {
    a += query[i] * matrix[at] + query[i + 4] * matrix[at + 4];
    b += query[i + 1] * matrix[at + 1] + query[i + 5] * matrix[at + 5];
    c += query[i + 2] * matrix[at + 2] + query[i + 6] * matrix[at + 6];
    d += query[i + 3] * matrix[at + 3] + query[i + 7] * matrix[at + 7];
  }
  for (; i < query.length; i++) a += query[i] * matrix[start + i];
  return a + b + c + d;
}
