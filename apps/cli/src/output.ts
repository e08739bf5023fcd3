import type { Metrics } from '@tandem/contracts';
import Table from 'cli-table3';

/** Users' text must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ');
}

export function note(text: string): void {
  console.error(printable(text));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value));
}

const MAX_CELL_CHARACTERS = 160;

function cellOf(value: string | number): string {
  const text = printable(String(value));
  return text.length > MAX_CELL_CHARACTERS ? `${text.slice(0, MAX_CELL_CHARACTERS).toWellFormed()}…` : text;
}

export function printTable(head: string[], rows: (string | number)[][]): void {
  const table = new Table({ head: head.map(printable), style: { head: [], border: [], compact: true } });
  table.push(...rows.map((row) => row.map(cellOf)));
  console.log(table.toString());
}

export function printMetrics(byMethod: Record<string, Metrics>, title = 'method'): void {
  const names = Object.keys(Object.values(byMethod)[0]);
  printTable(
    [title, ...names],
    Object.entries(byMethod).map(([method, metrics]) => [method, ...names.map((name) => metrics[name].toFixed(4))]),
  );
}
