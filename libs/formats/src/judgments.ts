import { type Grades, type Judgment, judgmentSchema } from '@tandem/contracts';
import { COLUMNS, isKnownColumn, NOTE_COLUMNS } from './columns';
import { isJsonOrParquet, rowsOf } from './rows';
import { checked, findColumn, idIn, listed, noteIn, type Row, rowOf, textIn } from './rows/row';
import { badInput, linesOf, startOf } from './text';

const HEADERLESS = new Map([
  [3, ['qid', 'docid', 'grade']],
  [4, ['qid', 'iteration', 'docid', 'grade']],
]);

export interface JudgmentColumns {
  queryId?: string;
  queryText?: string;
  documentId?: string;
  documentText?: string;
  grade: string;
}

/** The columns that make a table one of judgments, if it has them. */
export function judgmentColumns(names: string[]): JudgmentColumns | undefined {
  const [queryId, queryText, documentId, documentText, grade] = (
    ['judgedQueryId', 'judgedQueryText', 'judgedDocument', 'judgedDocumentText', 'grade'] as const
  ).map((kind) => findColumn(names, COLUMNS[kind]));
  const isWhole = (queryId ?? queryText) && (documentId ?? documentText) && grade;
  return isWhole ? { queryId, queryText, documentId, documentText, grade } : undefined;
}

/** What keeps a table from being one of judgments, and how to mend that. */
export function judgmentProblem(names: string[]): string {
  const has = (...kinds: (keyof typeof COLUMNS)[]): boolean => kinds.some((kind) => findColumn(names, COLUMNS[kind]));
  const none = `none of ${listed(names)} is plainly the`;
  if (!has('judgedQueryId', 'judgedQueryText')) return `${none} query. Name that column "query" or "query_id"`;
  if (!has('grade')) return `${none} grade. Name that column "grade", and give it whole numbers`;
  return `${none} document. Name that column "doc_id"`;
}

/** TREC's qrels: no header, and columns parted by any white space. */
export async function isTrecQrels(path: string): Promise<boolean> {
  return (
    !(await isJsonOrParquet(path)) &&
    /^\s*[^\s,;]+[ \t]+(Q0|[\d.]+)[ \t]+\S+[ \t]+-?\d+[ \t]*$/im.test((await startOf(path)).trimStart().split('\n')[0])
  );
}

export async function* judgmentRows(path: string): AsyncGenerator<Row, void> {
  if (!(await isTrecQrels(path)))
    return yield* rowsOf(path, { isKnownColumn, headerless: (width) => HEADERLESS.get(width) });
  for await (const { text, place } of linesOf(path)) {
    const cells = text.trim().split(/\s+/);
    if (cells.length !== 4)
      throw badInput(
        place,
        `expected a query, an iteration, a document and a grade, but found ${cells.length} values.`,
      );
    yield rowOf(
      HEADERLESS.get(4)!.map((name, i) => [name, cells[i]]),
      place,
    );
  }
}

export function columnsOf({ cells, place }: Row): JudgmentColumns {
  const columns = judgmentColumns([...cells.keys()]);
  if (columns) return columns;
  throw badInput(place, `${judgmentProblem([...cells.keys()])}.`);
}

export function gradeIn(row: Row, column: string): number {
  const text = textIn(row, column).trim();
  const grade = text ? Number(text.normalize('NFKC').replace(/,(0{1,2})$/, '.$1')) : NaN;
  if (Number.isInteger(grade)) return grade;
  throw badInput(row.place, `the grade "${text}" is not a whole number, in the column "${column}".`);
}

export function notesIn(row: Row): Pick<Judgment, 'author' | 'reason'> {
  return { author: noteIn(row, NOTE_COLUMNS.author), reason: noteIn(row, NOTE_COLUMNS.reason) };
}

/** Judgments by query and document. A repeat is harmless, but two grades for one pair are refused. */
export class JudgmentSet {
  readonly byQuery = new Map<string, Map<string, Judgment>>();

  /** Says whether the judgment is new. */
  add(unchecked: Judgment): boolean {
    const { queryId, documentId, grade, source } = checked(judgmentSchema, unchecked, unchecked.source!);
    const judgments = this.byQuery.get(queryId) ?? new Map<string, Judgment>();
    const earlier = judgments.get(documentId);
    if (earlier && earlier.grade !== grade) {
      throw badInput(
        source!,
        `query "${queryId}" and document "${documentId}" have the grade ${earlier.grade} at ${earlier.source}.`,
      );
    }
    if (!earlier) this.byQuery.set(queryId, judgments.set(documentId, unchecked));
    return !earlier;
  }

  /** Gives one query's judgments to another, and returns those that it had already. */
  move(from: string, to: string): Judgment[] {
    const moved = [...(this.byQuery.get(from)?.values() ?? [])];
    this.byQuery.delete(from);
    return moved.filter((judgment) => !this.add({ ...judgment, queryId: to }));
  }

  all(): Judgment[] {
    return [...this.byQuery.values()].flatMap((judgments) => [...judgments.values()]);
  }
}

/** Grades by query id, from TREC qrels or a table. */
export async function readQrels(path: string): Promise<Map<string, Grades>> {
  const set = new JudgmentSet();
  let columns: JudgmentColumns | undefined;
  for await (const row of judgmentRows(path)) {
    const { queryId, queryText, documentId, documentText, grade } = (columns ??= columnsOf(row));
    const ids = { queryId: idIn(row, queryId ?? queryText!), documentId: idIn(row, documentId ?? documentText!) };
    set.add({ ...ids, grade: gradeIn(row, grade), source: row.place });
  }
  if (!columns) throw badInput(path, 'the file holds no judgments.');
  return new Map(
    [...set.byQuery].map(([id, judgments]) => [id, new Map([...judgments].map(([doc, { grade }]) => [doc, grade]))]),
  );
}
