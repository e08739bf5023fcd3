import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { COLUMNS, isKnownColumn } from './columns';
import { isTrecQrels, judgmentColumns } from './judgments';
import { isPage, pageRow, pageRows } from './pages';
import { isTopicsFile } from './queries';
import { rowsOf } from './rows';
import { findColumn, looseName, type Row } from './rows/row';
import { extensionOf, startOf, unreadable } from './text';

export interface ImportPlan {
  documents: { path: string; rows: () => AsyncIterable<Row>; isBeir?: boolean }[];
  queries: string[];
  judgments: string[];
}

export interface ImportPaths {
  /** Folders and files, whose kind is told from their names and columns. */
  paths: string[];
  queries?: string[];
  qrels?: string[];
  /** The columns that the user named, which help to find a header. */
  named?: string[];
}

async function kindOf(path: string): Promise<'queries' | 'judgments' | 'page' | 'documents'> {
  if (/^(md|markdown|html?)$/.test(extensionOf(path))) return 'page';
  if (await isTopicsFile(path)) return 'queries';
  if (await isTrecQrels(path)) return 'judgments';
  const name = basename(path).toLowerCase();
  if (/(?<![a-z])qrels?(?![a-z])/.test(name)) return 'judgments';
  const isNamedQueries = /(?<![a-z])(queries|topics)(?![a-z])/.test(name);
  if (isPage(path) && !/^\s*(.*\t|[[{])/.test(await startOf(path))) return isNamedQueries ? 'queries' : 'page';
  for await (const { cells } of rowsOf(path, { isKnownColumn })) {
    const columns = [...cells.keys()];
    const hasQuery = findColumn(columns, ['query', 'querytext', 'queryid', 'qid']) !== undefined;
    if (hasQuery && judgmentColumns(columns)) return 'judgments';
    return isNamedQueries || (hasQuery && !findColumn(columns, COLUMNS.judgedDocumentText.slice(0, -1)))
      ? 'queries'
      : 'documents';
  }
  return 'documents';
}

/** Says what each of the user's paths holds. */
export async function planImport({ paths, queries = [], qrels = [], named = [] }: ImportPaths): Promise<ImportPlan> {
  const plan: ImportPlan = { documents: [], queries: [...queries], judgments: [...qrels] };
  const isHeaderCell = (cell: string): boolean =>
    isKnownColumn(cell) || named.map(looseName).includes(looseName(cell.trim()));
  const table = (path: string): ImportPlan['documents'][number] => ({
    path,
    rows: () =>
      rowsOf(path, {
        isKnownColumn: isHeaderCell,
        headerless: (width) => (width === 2 && extensionOf(path) === 'tsv' ? ['id', 'text'] : undefined),
      }),
  });
  for (const path of paths) {
    const stats = await stat(path).catch((error) => Promise.reject(unreadable(path, error)));
    if (!stats.isDirectory()) {
      const kind = await kindOf(path);
      if (kind === 'page')
        plan.documents.push({
          path,
          rows: async function* () {
            yield await pageRow(path, basename(path));
          },
        });
      else if (kind === 'documents') plan.documents.push(table(path));
      else plan[kind].push(path);
      continue;
    }
    const names = (await readdir(path)).sort();
    const find = (stem: string): string | undefined =>
      names.find((name) => new RegExp(`^${stem}\\.(jsonl?|[ct]sv|parquet)(\\.gz)?$`, 'i').test(name));
    const [corpus, queryFile] = [find('corpus'), find('queries')];
    if (!corpus) {
      plan.documents.push({ path, rows: () => pageRows(path) });
      continue;
    }
    plan.documents.push({ ...table(join(path, corpus)), isBeir: true });
    if (queryFile) plan.queries.push(join(path, queryFile));
    const nested = names.includes('qrels')
      ? (await readdir(join(path, 'qrels'))).sort().map((name) => join('qrels', name))
      : [];
    const judged = [...nested, ...names.filter((name) => /^qrels\./i.test(name))].filter(
      (name) => !/^(\.|readme)/i.test(basename(name)),
    );
    plan.judgments.push(...judged.map((name) => join(path, name)));
  }
  return plan;
}
