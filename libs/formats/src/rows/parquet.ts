import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { unreadable } from '../text';
import { objectRow, type Row } from './row';

function plain(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, plain(inner)]));
}

/** Reads one row group at a time. */
export async function* parquetRows(path: string): AsyncGenerator<Row> {
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    let count = 0;
    for (const group of metadata.row_groups) {
      const range = { rowStart: count, rowEnd: count + Number(group.num_rows) };
      for (const record of await parquetReadObjects({ file, metadata, compressors, ...range })) {
        yield objectRow(plain(record), `${path}, row ${++count}`);
      }
    }
  } catch (error) {
    throw unreadable(path, error);
  }
}
