import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { unreadable } from '../text';
import { PARSERS, valueReader } from './parquet-values';
import { objectRow, type Row } from './row';

/** Reads one row group at a time. */
export async function* parquetRows(path: string): AsyncGenerator<Row> {
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    const read = valueReader(parquetSchema(metadata));
    const options = { file, metadata, compressors, parsers: PARSERS, utf8: false };
    let count = 0;
    for (const group of metadata.row_groups) {
      const range = { rowStart: count, rowEnd: count + Number(group.num_rows) };
      for (const record of await parquetReadObjects({ ...options, ...range })) {
        yield objectRow(read(record), `${path}, row ${++count}`);
      }
    }
  } catch (error) {
    throw unreadable(path, error);
  }
}
