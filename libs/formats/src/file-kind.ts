import { basename } from 'node:path';
import type { Document, FileKind } from '@tandem/contracts';
import { sum } from '@tandem/lists';
import { COLUMNS, isKnownColumn, NOTE_COLUMNS } from './columns';
import { isTrecQrels, judgmentColumns, judgmentProblem } from './judgments';
import { isPage } from './pages';
import { isTopicsFile } from './queries';
import { rowsOf } from './rows';
import { filledColumns, findColumn, listed, looseName } from './rows/row';
import { badInput, extensionOf, startOf } from './text';

/** What a file holds, or why that is unsure. */
export type Finding = { kind: FileKind; doubt?: undefined } | { kind?: undefined; doubt: string };

const NAMES = {
  judgments: /(?<![a-z])qrels?(?![a-z])/,
  queries: /(?<![a-z])queries(?![a-z])|^topics(?![a-z])/,
  /** Words that documents go by too, as in `help-topics.csv`. */
  perhapsQueries: /(?<![a-z])(query|topics|searches|search.?(terms?|log|history)|questions|keywords)(?![a-z])/,
};
const QUERY_MARKS = ['query', 'querytext', 'queryid', 'qid'];
/** Beside a query, such a column says that a row is about one of its hits. */
const ABOUT_A_HIT = /doc|corpus|passage|product|sku|item|result|url|click|grade|rating|label|relevan|judg|score/;
const QUERY_NOTES: readonly string[] = ['split', ...COLUMNS.language, ...NOTE_COLUMNS.tags];
const TEXT_NAMES: readonly string[] = COLUMNS.documentText;
const LONGEST_USUAL_QUERY = 300;

/** Whether a file is one document, and not a table of them. */
export async function isOnePage(path: string): Promise<boolean> {
  return isPage(path) && (extensionOf(path) !== 'txt' || !/^\s*(.*\t|[[{])/.test(await startOf(path)));
}

/** The columns that a table of queries would not have. Undefined if none could be a query's text. */
export function beyondQueries(columns: string[]): string[] | undefined {
  const [id, text] = [findColumn(columns, COLUMNS.queryId), findColumn(columns, COLUMNS.queryText)];
  const isOwn = (column: string): boolean =>
    column === id || column === text || QUERY_NOTES.includes(looseName(column));
  return text === undefined ? undefined : columns.filter((column) => !isOwn(column));
}

function namedLikeQueries(name: string): Finding {
  if (NAMES.queries.test(name)) return { kind: 'queries' };
  return NAMES.perhapsQueries.test(name)
    ? { doubt: 'its name suggests queries, and it reads as documents too' }
    : { kind: 'documents' };
}

function kindOfTable(name: string, columns: string[], filled: string[]): Finding {
  const query = findColumn(columns, QUERY_MARKS);
  const judged = judgmentColumns(columns);
  if (query && judged) return { kind: 'judgments' };
  const texts = filled.filter((column) => TEXT_NAMES.includes(looseName(column)) && column !== judged?.queryText);
  if (judged && texts.length === 0) return { doubt: `"${judged.grade}" may be a grade` };

  const isNamed = NAMES.queries.test(name);
  const others = beyondQueries(columns);
  if (!query && !isNamed) {
    // A table without a header has its first row for columns.
    const isBare = others?.length === 0 || (columns.length === 2 && !columns.some(isKnownColumn));
    return isBare ? namedLikeQueries(name) : { kind: 'documents' };
  }
  if (!others && !columns.some(isKnownColumn)) return { kind: 'queries' };
  const hit = (others ?? columns).filter((column) => ABOUT_A_HIT.test(column));
  if (query && hit.length) return { doubt: `it looks like judgments, but ${judgmentProblem(columns)}` };
  if (!others) return { doubt: `it looks like queries, but none of ${listed(columns)} is a query's text` };
  const stray = others.filter((column) =>
    isNamed ? hit.includes(column) || texts.includes(column) : column !== 'metadata',
  );
  return stray.length ? { doubt: `it looks like queries, but it also has ${listed(stray)}` } : { kind: 'queries' };
}

/** Tells a file's kind from its content and its name. */
export async function kindOf(path: string): Promise<Finding> {
  const [name, extension] = [basename(path).toLowerCase(), extensionOf(path)];
  if (/^(pdf|docx?|xlsx?|pptx?|od[ts]|rtf|rst|mdx)$/.test(extension))
    throw badInput(path, `.${extension} files cannot be read. Save it as text, Markdown, HTML or CSV.`);
  if (isPage(path) && extension !== 'txt') return { kind: 'documents' };
  if (await isTopicsFile(path)) return { kind: 'queries' };
  if (NAMES.judgments.test(name) || (await isTrecQrels(path))) return { kind: 'judgments' };
  if (await isOnePage(path)) return namedLikeQueries(name);
  for await (const row of rowsOf(path, { isKnownColumn }))
    return kindOfTable(name, [...row.cells.keys()], filledColumns(row));
  return namedLikeQueries(name);
}

/** Whether the texts that would replace stored documents are more like queries for them than like new versions. */
export function looksLikeQueries(pairs: { given: Document; stored: Document }[]): boolean {
  const [given, stored] = (['given', 'stored'] as const).map((side) =>
    pairs.map((pair) => Object.values(pair[side].fields).join(' ').trim()),
  );
  const length = (texts: string[]): number => sum(texts.map((text) => text.length));
  const asks = (texts: string[]): boolean => texts.filter((text) => /[?？؟]$/.test(text)).length > texts.length / 2;
  const areNewAndShort = given.every((text, i) => text !== stored[i] && text.length <= LONGEST_USUAL_QUERY);
  return areNewAndShort && (length(given) < length(stored) / 2 || (asks(given) && !asks(stored)));
}
