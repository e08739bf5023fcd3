import { pipeline } from 'node:stream';
import { maxBy } from '@tandem/lists';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseText } from 'csv-parse/sync';
import { badInput, MAX_ROW_CHARACTERS, startOf, textOf } from '../text';
import { type Row, rowOf } from './row';
import { hasUnclosedQuote } from './unclosed-quote';

const DELIMITERS = ['\t', ',', ';', '|'];
const PREVIEW_ROWS = 30;
const LENIENT: Options = { relax_column_count: true, record_delimiter: '\n', max_record_size: MAX_ROW_CHARACTERS };
const CLOSE_IT = 'Close the quote, and write any quote inside the cell as "".';
const PROBLEMS: Partial<Record<CsvError['code'], string>> = {
  CSV_QUOTE_NOT_CLOSED: `Quote Not Closed: the cell would run to the end of the file. ${CLOSE_IT}`,
  CSV_MAX_RECORD_SIZE: `the row is over ${MAX_ROW_CHARACTERS} characters long. Is a quote left open?`,
};

interface Cells {
  cells: string[];
  place: string;
}

export interface TableOptions {
  /** Whether a cell names a column that the caller looks for, which marks its row as the header. */
  isKnownColumn: (name: string) => boolean;
  /** The columns of a file without a header, by their number. Without this, a header is required. */
  headerless?: (width: number) => string[] | undefined;
}

function filled(cells: string[]): number {
  return cells.filter((cell) => cell.trim()).length;
}

/** Without the empty cells at the end. */
function namedWidth(cells: string[]): number {
  return cells.findLastIndex((cell) => cell.trim()) + 1;
}

/** The commonest length of the rows, and how many have it. */
function usualWidth(rows: string[][]): { width: number; count: number } {
  const counted = rows.map(({ length }) => ({
    width: length,
    count: rows.filter((row) => row.length === length).length,
  }));
  return maxBy(counted.toReversed(), ({ count }) => count) ?? { width: 0, count: 0 };
}

/** The delimiter that cuts the first rows into a known header, or else into the most rows of one width. */
async function delimiterOf(path: string, { isKnownColumn }: TableOptions): Promise<string> {
  const start = await startOf(path);
  return maxBy(DELIMITERS, (delimiter) => {
    const options = { ...LENIENT, delimiter, relax_quotes: true, skip_records_with_error: true, to: PREVIEW_ROWS };
    const rows = parseText(start, { ...options, quote: delimiter !== '\t' && '"' }).filter((row) => filled(row) > 1);
    const known = Math.max(
      0,
      ...rows.slice(0, 5).map((row) => row.filter((cell) => isKnownColumn(cell.replaceAll('"', ''))).length),
    );
    return known * PREVIEW_ROWS + usualWidth(rows).count;
  });
}

/** A row that cannot be cut into cells. */
class UnreadableRow extends Error {
  constructor(
    readonly place: string,
    problem: string,
  ) {
    super(problem);
  }
}

/** Errors name the line where their row starts, since that is where a quote was left open. */
async function* recordsOf(path: string, options: Options & { delimiter: string }): AsyncGenerator<Cells> {
  let line = 1;
  let width: number | undefined;
  const onRecord = (read: { record: string[]; raw: string }, { lines }: { lines: number }): Cells | null => {
    const place = `${path}:${line}`;
    if (lines > line && hasUnclosedQuote(read, { delimiter: options.delimiter, width: width ?? read.record.length })) {
      const problem = `a quote is left open, so the rows up to line ${lines} would be read as one cell. ${CLOSE_IT}`;
      throw new UnreadableRow(place, problem);
    }
    line = lines + 1;
    if (!filled(read.record)) return null;
    width = read.record.length;
    return { cells: read.record, place };
  };
  const parser = parse({ ...LENIENT, ...options, raw: true, on_record: onRecord as unknown as Options['on_record'] });
  try {
    yield* pipeline(textOf(path), parser, () => {}) as AsyncIterable<Cells>;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new UnreadableRow(`${path}:${line}`, PROBLEMS[error.code] ?? `${error.message}.`);
  }
}

/** Spreadsheets quote tab-separated cells, and test collections do not. One stray quote settles which a file is. */
async function quotesCells(path: string): Promise<boolean> {
  try {
    const records = recordsOf(path, { delimiter: '\t' });
    while (!(await records.next()).done);
    return true;
  } catch (error) {
    if (error instanceof UnreadableRow) return false;
    throw error;
  }
}

/** Finds the header under any title rows. Returns the column names, and how many rows come before the data. */
function layoutOf(
  preview: string[][],
  { isKnownColumn, headerless }: TableOptions,
): { columns: string[]; skip: number } {
  const fullest = Math.max(...preview.map(filled));
  const isTitle = (cells: string[]): boolean => filled(cells) < Math.min(2, fullest);
  const known = preview.map((cells) => (isTitle(cells) ? 0 : cells.filter(isKnownColumn).length));
  const firstFull = preview.findIndex((cells) => filled(cells) === fullest);
  const header = maxBy([...known.keys()].slice(0, firstFull + 1), (i) => known[i]);
  const at = known[header] ? header : preview.findIndex((cells) => !isTitle(cells));
  const { width } = usualWidth(preview.map((cells) => cells.slice(0, namedWidth(cells))));
  const columns = known[header] ? undefined : headerless?.(width);
  if (columns) return { columns, skip: at };
  return { columns: preview[at], skip: at + 1 };
}

function rowIn(columns: string[], { cells, place }: Cells): Row {
  const named = namedWidth(columns);
  if (cells.length < named || filled(cells.slice(named))) {
    throw badInput(
      place,
      `the row has ${cells.length} cells, but the table has ${named} columns. Quote any cell that holds the delimiter.`,
    );
  }
  return rowOf(
    columns.slice(0, named).map((name, i) => [name.trim() || `column ${i + 1}`, cells[i].trim()]),
    place,
  );
}

/** CSV or TSV, whatever the extension says. */
export async function* delimitedRows(path: string, options: TableOptions): AsyncGenerator<Row> {
  const delimiter = await delimiterOf(path, options);
  const quote = delimiter !== '\t' || (await quotesCells(path)) ? '"' : false;
  const records = recordsOf(path, { delimiter, quote, relax_quotes: true, ltrim: delimiter !== '\t' });
  try {
    const preview = [];
    for (let next; preview.length < PREVIEW_ROWS && !(next = await records.next()).done;) preview.push(next.value);
    if (preview.length === 0) return;
    const { columns, skip } = layoutOf(
      preview.map(({ cells }) => cells),
      options,
    );
    for (const record of preview.slice(skip)) yield rowIn(columns, record);
    for await (const record of records) yield rowIn(columns, record);
  } catch (error) {
    throw error instanceof UnreadableRow ? badInput(error.place, error.message) : error;
  } finally {
    await records.return(undefined);
  }
}
