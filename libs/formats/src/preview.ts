import { basename } from 'node:path';
import type { FileKind } from '@tandem/contracts';
import { type Destination, doubtAbout } from './destination';
import { DocumentMapper } from './documents';
import type { ImportPlan } from './import-plan';
import { judgmentRows } from './judgments';
import { readQueries } from './queries';
import { type Row, rowOf } from './rows/row';

const SHOWN = { rows: 3, columns: 100, characters: 60 };

export interface FilePreview {
  name: string;
  kind: FileKind;
  /** Why the file may be of another kind. It is imported only once its kind is stated. */
  doubt?: string;
  rows: number;
  head: string[];
  sample: string[][];
  /** The columns of documents that were taken for the id and the text. */
  id?: string;
  fields: string[];
}

function cellText(value: unknown): string {
  const text = typeof value === 'string' ? value : (JSON.stringify(value ?? undefined) ?? '');
  return text.length > SHOWN.characters ? `${text.slice(0, SHOWN.characters).toWellFormed()}…` : text;
}

async function previewOf(
  path: string,
  kind: FilePreview['kind'],
  all: AsyncIterable<Row> | Row[],
  usualId?: string,
): Promise<FilePreview> {
  const [first, columns] = [[] as Row[], new Set<string>()];
  let rows = 0;
  for await (const row of all) {
    if (rows++ < SHOWN.rows) first.push(row);
    for (const column of row.cells.keys()) if (columns.size < SHOWN.columns) columns.add(column);
  }
  const head = [...columns];
  const sample = first.map(({ cells }) => head.map((column) => cellText(cells.get(column))));
  const detected = kind === 'documents' && rows ? new DocumentMapper({ usualId }).detect(first[0]) : { fields: [] };
  return { name: basename(path), kind, rows, head, sample, ...detected };
}

/** What each file of an import holds, for a person to check before it is read in earnest. */
export async function previewImport(
  { documents, queries, judgments }: ImportPlan,
  existing?: Destination,
): Promise<FilePreview[]> {
  const previews: FilePreview[] = [];
  for (const source of documents) {
    const preview = await previewOf(source.path, 'documents', source.rows(), existing?.idColumn);
    previews.push({ ...preview, doubt: await doubtAbout(source, existing) });
  }
  for (const path of queries) {
    const rows = (await readQueries(path)).map(({ id, text, place }) => rowOf(Object.entries({ id, text }), place));
    previews.push(await previewOf(path, 'queries', rows));
  }
  for (const path of judgments) previews.push(await previewOf(path, 'judgments', judgmentRows(path)));
  return previews;
}
