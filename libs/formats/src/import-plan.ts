import { readdir, stat } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { isKnownColumn } from './columns';
import { type Finding, isOnePage, kindOf } from './file-kind';
import { isPage, pageRow } from './pages';
import { rowsOf } from './rows';
import { looseName, type Row } from './rows/row';
import { Skips } from './skips';
import { badInput, extensionOf, unreadable } from './text';

export interface DocumentSource {
  path: string;
  rows: () => AsyncIterable<Row>;
  layout: 'table' | 'beir' | 'pages';
  /** Whether the user said that it holds documents. */
  isStated?: boolean;
  /** Why it may hold something else. Such a file can be previewed, and not imported. */
  doubt?: string;
}

export interface ImportPlan {
  documents: DocumentSource[];
  queries: string[];
  judgments: string[];
  skips: Skips;
}

export interface ImportPaths {
  /** Folders and files, whose kind is told from their names and columns. */
  paths: string[];
  documents?: string[];
  queries?: string[];
  qrels?: string[];
  /** The columns that the user named, which help to find a header. */
  named?: string[];
}

function table(path: string, named: string[]): DocumentSource {
  const rows = (): AsyncIterable<Row> =>
    rowsOf(path, {
      isKnownColumn: (cell) => isKnownColumn(cell) || named.map(looseName).includes(looseName(cell.trim())),
      headerless: (width) => (width === 2 && extensionOf(path) === 'tsv' ? ['id', 'text'] : undefined),
    });
  return { path, rows, layout: 'table' };
}

function pages(path: string, files: { path: string; id: string }[]): DocumentSource {
  async function* rows(): AsyncGenerator<Row> {
    for (const file of files) yield await pageRow(file.path, file.id);
  }
  return { path, rows, layout: 'pages' };
}

/** The paths under a folder that are neither hidden nor folders, in order, with `/` between their parts. */
async function filesUnder(folder: string): Promise<string[]> {
  const paths = (await readdir(folder, { recursive: true })).map((path) => path.replaceAll(sep, '/'));
  const files: string[] = [];
  for (const path of paths.filter((path) => !/(^|\/)\./.test(path)).sort())
    if (!(await stat(join(folder, path)).catch(() => undefined))?.isDirectory()) files.push(path);
  return files;
}

/** A BEIR collection, or else a document for each page, with its path as its id. */
async function addFolder(plan: ImportPlan, folder: string, named: string[]): Promise<void> {
  const files = await filesUnder(folder);
  const [corpus, queries] = ['corpus', 'queries'].map((stem) =>
    files.find((name) => new RegExp(`^${stem}\\.(jsonl?|[ct]sv|parquet)(\\.gz)?$`, 'i').test(name)),
  );
  if (!corpus) {
    const found = files.filter(isPage).map((name) => ({ path: join(folder, name), id: name.normalize('NFC') }));
    if (found.length === 0)
      throw badInput(folder, 'the folder has neither a corpus.jsonl nor text, Markdown or HTML files.');
    plan.documents.push(pages(folder, found));
    for (const name of files.filter((name) => !isPage(name))) {
      const extension = extensionOf(name);
      plan.skips.add(
        `a folder's ${extension ? `.${extension} files` : 'files without an extension'} are not read`,
        name,
      );
    }
    return;
  }
  plan.documents.push({ ...table(join(folder, corpus), named), layout: 'beir' });
  for (const name of files) {
    if (name === corpus || /^readme/i.test(basename(name))) continue;
    if (name === queries) plan.queries.push(join(folder, name));
    else if (/^qrels[./][^/]*$/i.test(name)) plan.judgments.push(join(folder, name));
    else plan.skips.add('files that are no part of a BEIR collection', name);
  }
}

/** Says what each of the user's paths holds. */
export async function planImport({
  paths,
  documents = [],
  queries = [],
  qrels = [],
  named = [],
}: ImportPaths): Promise<ImportPlan> {
  const plan: ImportPlan = { documents: [], queries: [...queries], judgments: [...qrels], skips: new Skips() };
  for (const path of new Set([...paths, ...documents])) {
    const stats = await stat(path).catch((error) => Promise.reject(unreadable(path, error)));
    if (stats.isDirectory()) {
      await addFolder(plan, path, named);
      continue;
    }
    const isStated = documents.includes(path);
    const { kind = 'documents', doubt }: Finding = isStated ? { kind: 'documents' } : await kindOf(path);
    if (kind !== 'documents') plan[kind].push(path);
    else {
      const source = (await isOnePage(path)) ? pages(path, [{ path, id: basename(path) }]) : table(path, named);
      plan.documents.push({ ...source, isStated, doubt });
    }
  }
  return plan;
}
