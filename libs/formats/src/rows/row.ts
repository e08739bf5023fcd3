import type { z } from 'zod';
import { badInput } from '../text';

/** One record of any file. Column names are in lower case. */
export interface Row {
  cells: Map<string, unknown>;
  /** Where the case of a name is the user's choice, as in JSON: the names as they were written. */
  written?: string[];
  place: string;
  /** What the source has that the cells leave out. */
  unread?: string;
}

export function columnName(name: string): string {
  return name.normalize('NFC').trim().toLowerCase();
}

export function rowOf(entries: Iterable<[string, unknown]>, place: string): Row {
  const cells = new Map<string, unknown>();
  for (const [key, value] of entries) {
    const name = columnName(key);
    if (cells.has(name)) throw badInput(place, `the column "${name}" is there twice.`);
    cells.set(name, value);
  }
  return { cells, place };
}

export function objectRow(value: unknown, place: string): Row {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw badInput(place, 'expected a JSON object.');
  return { ...rowOf(Object.entries(value), place), written: Object.keys(value) };
}

/** `Doc ID`, `doc-id`, `doc_id` and `docid` are one name. */
export function looseName(name: string): string {
  return name.toLowerCase().replace(/(?<=.)[\s_-]/g, '');
}

/** The column that goes by the earliest of `names`, which are loose names. */
export function findColumn(columns: Iterable<string>, names: readonly string[]): string | undefined {
  const all = [...columns];
  return names.map((name) => all.find((column) => looseName(column) === name)).find((column) => column !== undefined);
}

export function filledColumns({ cells }: Row): string[] {
  const isEmpty = (value: unknown): boolean =>
    value === '' || value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
  return [...cells.keys()].filter((column) => !isEmpty(cells.get(column)));
}

export function listed(columns: Iterable<string>): string {
  return [...columns]
    .slice(0, 20)
    .map((name) => `"${name.slice(0, 40)}"`)
    .join(', ');
}

/** An id exactly as it is written, but for the spaces around it. */
export function idIn({ cells, place }: Row, column: string): string {
  const value = cells.get(column);
  if (typeof value === 'number' && !Number.isInteger(value))
    throw badInput(place, `the id ${value} is a fraction. Put it in quotes.`);
  const id = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  if (!id) throw badInput(place, `"${column}" is empty.`);
  return id;
}

/** A cell as text. A list is joined, and an empty cell is empty text. */
export function textIn({ cells, place }: Row, column: string): string {
  const parts = [cells.get(column) ?? ''].flat(Infinity);
  if (parts.some((part) => typeof part === 'object' && part))
    throw badInput(place, `"${column}" holds an object, not text.`);
  return (parts as (string | number | boolean | null)[]).join(', ');
}

/** The text in the column that goes by one of `names`, if there is any. */
export function noteIn(row: Row, names: readonly string[]): string | undefined {
  const column = findColumn(row.cells.keys(), names);
  const isText = column && [row.cells.get(column)].flat().every((part) => typeof part !== 'object');
  return (isText && textIn(row, column).trim()) || undefined;
}

export function checked<T>(schema: z.ZodType<T>, value: unknown, place: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw badInput(place, `${path.join('.')}: ${message}.`);
}
