import type { JudgedQuery } from '@tandem/contracts';
import { ndcgAt10 } from '@tandem/evaluation';
import { mean } from '@tandem/lists';

export interface Result {
  name: string;
  value: number;
  quality?: string;
}

export async function timed<T>(work: () => T | Promise<T>): Promise<[ms: number, result: T]> {
  const startMs = performance.now();
  const result = await work();
  return [performance.now() - startMs, result];
}

export function percentile(values: readonly number[], share = 0.5): number {
  return values.toSorted((a, b) => a - b)[Math.floor(share * values.length)];
}

export function quality(rankings: readonly string[][], queries: readonly JudgedQuery[]): string {
  return `nDCG@10 ${mean(queries.map(({ grades }, i) => ndcgAt10(rankings[i], grades))).toFixed(3)}`;
}

export function printRow(...cells: string[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}

export function figure(value: number, unit: string): string {
  return `${Number(value.toPrecision(3))} ${unit}`;
}

/** A unit that ends in `/s` is a rate, and any other a time. Either way, a ratio above 1 favours Tandem. */
export function printRace(path: string, unit: string, tandem: Omit<Result, 'name'>, peers: Result[]): void {
  for (const { name, value, quality: theirs } of peers) {
    const ratio = unit.endsWith('/s') ? tandem.value / value : value / tandem.value;
    const qualities = theirs ? `${tandem.quality}, against ${theirs}` : '';
    printRow(path, name, figure(tandem.value, unit), figure(value, unit), ratio.toFixed(2), qualities);
  }
}
