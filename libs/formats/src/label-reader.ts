import { basename } from 'node:path';
import {
  type Document,
  idForQuery,
  idOfText,
  type Judgment,
  type Query,
  querySchema,
  type Split,
} from '@tandem/contracts';
import { NOTE_COLUMNS } from './columns';
import type { Destination } from './destination';
import { type DocumentColumns, DocumentMapper } from './documents';
import { columnsOf, gradeIn, type JudgmentColumns, judgmentRows, JudgmentSet, notesIn } from './judgments';
import { QuerySet, readQueryFile, splitIn, splitNamed } from './queries';
import { checked, filledColumns, findColumn, idIn, type Row, textIn } from './rows/row';
import type { Skips } from './skips';
import { badInput } from './text';

export const REPEATED = 'rows that repeat an earlier one';

interface LabelOptions {
  /** Puts every judged query in this split, whatever its file is called. */
  split?: Split;
  existing?: Destination;
}

/** Gathers the queries and judgments of an import's files. */
export class LabelReader {
  private readonly queries = new QuerySet();
  private readonly judgments = new JudgmentSet();
  /** The ids that were made for queries that came without one. */
  private readonly madeIds = new Set<string>();
  /** For each file of queries without ids, the made ids by the rows' numbers. */
  private readonly numbered: Map<string, string>[] = [];

  constructor(
    private readonly options: LabelOptions,
    private readonly skips: Skips,
  ) {}

  async readQueries(path: string): Promise<void> {
    const { rows, isNumbered, unread } = await readQueryFile(path);
    const numbers = new Map<string, string>();
    for (const row of rows) {
      if (isNumbered && !row.text) {
        this.skips.add('rows with neither a query nor an id', row.place);
        continue;
      }
      const id = isNumbered ? this.madeId(row.text) : row.id;
      if (isNumbered) numbers.set(row.id, id);
      if (!this.queries.add({ ...row, id })) this.skips.add(REPEATED, row.place);
    }
    if (isNumbered) this.numbered.push(numbers);
    this.skipColumns(path, unread);
  }

  /** With `documents`, a table that has the documents' text is all there is to the collection, and yields them. */
  async *readJudgments(
    path: string,
    documents?: DocumentColumns,
  ): AsyncGenerator<{ document: Document; place: string }> {
    const columns = await this.judgmentColumns(path);
    if (!columns) return this.skips.add('files that hold no judgments', path);
    const { queryId, queryText, documentId, documentText, grade } = columns;
    const own = [queryId, queryText, documentId ?? documentText, grade].filter((name) => name !== undefined);
    // The other columns may describe the query or the judgment, and differ between the rows of one document.
    const mapper =
      documents &&
      documentText &&
      new DocumentMapper(
        documents,
        own.filter((name) => name !== documentText),
      );
    const [seen, used] = [new Set<string>(), new Set<string | undefined>([...own, 'split', 'iteration'])];
    for await (const row of judgmentRows(path)) {
      const judged = mapper && !documentId ? idOfText(idIn(row, documentText)) : idIn(row, documentId ?? documentText!);
      const query = await this.judgedQuery(row, columns);
      const split = this.options.split ?? splitIn(row) ?? splitNamed(basename(path));
      this.queries.assignSplit(query, split, row.place, this.options.split !== undefined);
      // Beside a document's own text, an author is as likely to be the document's.
      const notes = mapper ? {} : notesIn(row);
      if (
        !this.judgments.add({
          queryId: query,
          documentId: judged,
          grade: gradeIn(row, grade),
          ...notes,
          source: row.place,
        })
      )
        this.skips.add(REPEATED, row.place);
      for (const column of filledColumns(row)) seen.add(column);
      if (!mapper) continue;
      const { id, fields } = mapper.documentOf(row, judged);
      for (const field of Object.keys(fields)) used.add(field.toLowerCase());
      yield { document: { id, fields }, place: row.place };
    }
    if (!mapper) used.add(findColumn(seen, NOTE_COLUMNS.author)).add(findColumn(seen, NOTE_COLUMNS.reason));
    this.skipColumns(path, [...seen.difference(used)]);
  }

  /** All that was read. A query that came without an id joins one that came with an id and is the same. */
  finish(): { queries: Query[]; judgments: Judgment[] } {
    for (const [from, to] of this.queries.joinToTwins(this.madeIds))
      for (const { source } of this.judgments.move(from, to)) this.skips.add(REPEATED, source!);
    return {
      queries: this.queries.all().map(({ id, text, split, language, tags }) => ({ id, text, split, language, tags })),
      judgments: this.judgments.all(),
    };
  }

  private madeId(text: string): string {
    const id = idForQuery(text);
    this.madeIds.add(id);
    return id;
  }

  private skipColumns(path: string, columns: string[]): void {
    for (const column of columns) this.skips.add(`columns of ${path} that are not kept`, column);
  }

  /** A column named `query` holds ids only if every value in it is a known id, since a search may be for a number. */
  private async judgmentColumns(path: string): Promise<JudgmentColumns | undefined> {
    let columns: JudgmentColumns | undefined;
    for await (const row of judgmentRows(path)) {
      columns ??= columnsOf(row);
      if (columns.queryId) return columns;
      const value = textIn(row, columns.queryText!).trim();
      const isKnown = this.numbered.some((numbers) => numbers.has(value)) || (await this.known(value));
      if (!isKnown) return columns;
    }
    return columns && { ...columns, queryId: columns.queryText, queryText: undefined };
  }

  private async known(id: string): Promise<Query | undefined> {
    if (!querySchema.shape.id.safeParse(id).success) return undefined;
    return this.queries.get(id) ?? this.options.existing?.query(id);
  }

  /** The id of the row's query, which is taken in if the row gives its text. */
  private async judgedQuery(row: Row, { queryId, queryText }: JudgmentColumns): Promise<string> {
    const { place } = row;
    const text = queryText ? textIn(row, queryText).trim() : '';
    if (!queryId && !text) throw badInput(place, 'the query is empty.');
    const id = queryId ? idIn(row, queryId) : this.madeId(text);
    if (text) this.queries.add({ ...checked(querySchema, { id, text }, place), place });
    if (this.queries.get(id)) return id;
    const numbered = this.numbered.flatMap((numbers) => numbers.get(id) ?? []);
    if (numbered.length > 1)
      throw badInput(
        place,
        `the query "${id}" may be a row of any of the files of queries without ids. Import them one by one.`,
      );
    if (numbered.length) return numbered[0];
    const stored = await this.known(id);
    if (!stored) {
      const hint = /^\d+$/.test(id)
        ? ' Queries without ids go by their numbers only in the import that brings them.'
        : '';
      throw badInput(place, `a judgment names the query "${id}", which is not among the queries.${hint}`);
    }
    this.queries.add({ id, text: stored.text, place: 'the collection' });
    return id;
  }
}
