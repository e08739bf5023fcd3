import { hash } from 'node:crypto';
import { basename } from 'node:path';
import {
  type Batch,
  type Document,
  inGroupsOf,
  LIMITS,
  type Query,
  querySchema,
  type Split,
  TandemError,
} from '@tandem/contracts';
import { type DocumentColumns, DocumentMapper } from './documents';
import type { ImportPlan } from './import-plan';
import { columnsOf, gradeIn, idOfText, type JudgmentColumns, judgmentRows, JudgmentSet, notesIn } from './judgments';
import { readQueries, splitIn, splitNamed } from './queries';
import { checked, idIn, listed, type Row, textIn } from './rows/row';
import { badInput } from './text';

const BATCH = { documents: 2000, characters: 4_000_000 };
const BEIR_FIELDS = ['title', 'text'];

export interface ImportOptions extends DocumentColumns {
  /** Puts every judged query in this split, whatever its file is called. */
  split?: Split;
  /** The collection that the files add to, if it exists. */
  existing?: { fields: string[]; hasDocuments: boolean; query(id: string): Promise<Query | undefined> };
}

/** Reads an import's files as batches: documents, then queries, then judgments. Only ids and judgments are held in memory. */
export class ImportReader {
  readonly counts = { documents: 0, queries: 0, judgments: 0 };
  private readonly fieldsSeen = new Set<string>();
  private readonly columnsSeen = new Set<string>();
  private readonly documentsSeen = new Map<string, { digest: string; place: string }>();
  private readonly queries = new Map<string, Query & { place?: string }>();
  private readonly judgments = new JudgmentSet();
  private readonly columns: DocumentColumns;

  constructor(
    private readonly plan: ImportPlan,
    private readonly options: ImportOptions,
  ) {
    const isBeir = plan.documents.some((source) => source.isBeir);
    this.columns = {
      id: options.id,
      fields: options.fields ?? options.existing?.fields ?? (isBeir ? BEIR_FIELDS : undefined),
    };
  }

  /** The fields to search. Known once the batches have been read. */
  get fields(): string[] | undefined {
    return this.columns.fields?.slice() ?? (this.fieldsSeen.size ? [...this.fieldsSeen] : undefined);
  }

  async *batches(): AsyncGenerator<Partial<Batch>> {
    for (const path of this.plan.queries) await this.readQueryFile(path);
    let documents: Document[] = [];
    let characters = 0;
    for await (const { document, place } of this.documents()) {
      const json = JSON.stringify(document);
      if (this.isRepeat(document.id, json, place)) continue;
      for (const field of Object.keys(document.fields)) this.fieldsSeen.add(field);
      this.counts.documents++;
      if (documents.push(document) < BATCH.documents && (characters += json.length) < BATCH.characters) continue;
      yield { documents };
      [documents, characters] = [[], 0];
    }
    this.refuseMissingFields();
    if (documents.length) yield { documents };

    const judgments = this.judgments.all();
    const queries = [...this.queries.values()].map(({ id, text, split, language, tags }) => ({
      id,
      text,
      split,
      language,
      tags,
    }));
    Object.assign(this.counts, { queries: queries.length, judgments: judgments.length });
    for (const group of inGroupsOf(BATCH.documents, queries)) yield { queries: group };
    for (const group of inGroupsOf(LIMITS.batchItems, judgments)) yield { judgments: group };
  }

  private async readQueryFile(path: string): Promise<void> {
    for (const query of await readQueries(path)) this.addQuery(query);
  }

  private addQuery(query: Query & { place: string }): void {
    const earlier = this.queries.get(query.id);
    if (earlier && earlier.text !== query.text)
      throw badInput(query.place, `the query "${query.id}" has other text at ${earlier.place}.`);
    if (!earlier) this.queries.set(query.id, query);
  }

  private async *documents(): AsyncGenerator<{ document: Document; place: string }> {
    for (const { path, rows } of this.plan.documents) {
      const mapper = new DocumentMapper(this.columns);
      let isEmpty = true;
      for await (const row of rows()) {
        isEmpty = false;
        for (const column of row.cells.keys()) this.columnsSeen.add(column);
        yield { document: mapper.documentOf(row), place: row.place };
      }
      if (isEmpty) throw badInput(path, 'the file holds no documents.');
    }
    for (const path of this.plan.judgments) yield* this.judgmentFile(path);
  }

  /** Takes in a file's judgments. A table that is all there is to the collection also brings its documents. */
  private async *judgmentFile(path: string): AsyncGenerator<{ document: Document; place: string }> {
    const hasDocuments = this.plan.documents.length > 0 || this.options.existing?.hasDocuments;
    let columns: JudgmentColumns | undefined;
    let mapper: DocumentMapper | undefined;
    for await (const row of judgmentRows(path)) {
      const { queryId, queryText, documentId, documentText, grade } = (columns ??= columnsOf(row));
      const bringsDocument = !hasDocuments && documentText !== undefined;
      const judged =
        bringsDocument && !documentId ? idOfText(idIn(row, documentText)) : idIn(row, documentId ?? documentText!);
      const query = await this.judgedQuery(row, columns);
      this.assignSplit(query, this.options.split ?? splitIn(row) ?? splitNamed(basename(path)), row.place);
      this.judgments.add({
        queryId: query,
        documentId: judged,
        grade: gradeIn(row, grade),
        // Beside a document's own text, an author is as likely to be the document's.
        ...(!bringsDocument && notesIn(row)),
        source: row.place,
      });
      if (!bringsDocument) continue;
      // Its other columns may describe the query or the judgment, and differ between the rows of one document.
      const ignored = [queryId, queryText, documentId, grade].filter((name) => name !== undefined);
      const { id, fields } = (mapper ??= new DocumentMapper(this.columns, ignored)).documentOf(row, judged);
      yield { document: { id, fields }, place: row.place };
    }
  }

  /** The id of the row's query, which is taken in if the row gives its text. */
  private async judgedQuery(row: Row, { queryId, queryText }: JudgmentColumns): Promise<string> {
    const text = queryText ? textIn(row, queryText).trim() : '';
    if (!queryId && !text) throw badInput(row.place, 'the query is empty.');
    if (!queryId && this.queries.has(text)) return text;
    const id = queryId ? idIn(row, queryId) : idOfText(text);
    if (text) this.addQuery({ ...checked(querySchema, { id, text }, row.place), place: row.place });
    if (this.queries.has(id)) return id;
    const stored = await this.options.existing?.query(id);
    if (!stored) throw badInput(row.place, `a judgment names the query "${id}", which is not among the queries.`);
    this.queries.set(id, { id, text: stored.text });
    return id;
  }

  private assignSplit(id: string, split: Split | undefined, place: string): void {
    const query = this.queries.get(id)!;
    if (!split || split === query.split) return;
    if (query.split && !this.options.split) {
      throw badInput(
        place,
        `the query "${id}" is in both the ${query.split} and the ${split} split. A query belongs to one.`,
      );
    }
    query.split = split;
  }

  private isRepeat(id: string, json: string, place: string): boolean {
    const digest = hash('sha1', json, 'base64');
    const earlier = this.documentsSeen.get(id);
    if (earlier && earlier.digest !== digest)
      throw badInput(place, `the id "${id}" belongs to a different document at ${earlier.place}.`);
    if (!earlier) this.documentsSeen.set(id, { digest, place });
    return earlier !== undefined;
  }

  private refuseMissingFields(): void {
    const missing = this.fieldsSeen.size
      ? this.options.fields?.find((field) => !this.fieldsSeen.has(field))
      : this.columns.fields?.join('" or "');
    if (!missing || this.counts.documents === 0) return;
    const message = `No document has "${missing}". The columns are ${listed(this.columnsSeen)}; name those to search with --fields.`;
    throw new TandemError('BAD_REQUEST', message);
  }
}
