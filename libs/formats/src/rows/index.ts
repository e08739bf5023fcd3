import { extensionOf, startOf } from '../text';
import { delimitedRows, type TableOptions } from './delimited';
import { jsonLinesRows, jsonRows } from './json';
import type { Row } from './row';

export async function isJsonOrParquet(path: string): Promise<boolean> {
  const extension = extensionOf(path);
  if (['parquet', 'json', 'jsonl', 'ndjson'].includes(extension)) return true;
  return !['csv', 'tsv'].includes(extension) && /^\s*(\{\s*"|\[\s*\{)/.test(await startOf(path));
}

/** The records of a JSON Lines, JSON, Parquet, CSV or TSV file, gzipped or not. */
export async function* rowsOf(path: string, options: TableOptions): AsyncGenerator<Row, void> {
  const extension = extensionOf(path);
  if (extension === 'parquet') yield* (await import('./parquet')).parquetRows(path);
  else if (extension === 'jsonl' || extension === 'ndjson') yield* jsonLinesRows(path);
  else if (await isJsonOrParquet(path)) yield* jsonRows(path);
  else yield* delimitedRows(path, options);
}
