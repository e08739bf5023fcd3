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
