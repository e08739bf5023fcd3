import { hash } from 'node:crypto';
import {
  type Batch,
  collectionSettingsSchema,
  type Document,
  idSchema,
  LIMITS,
  type Skipped,
  type Split,
  TandemError,
  withFields,
} from '@tandem/contracts';
import { inGroupsOf } from '@tandem/lists';
import { type Destination, doubtAbout } from './destination';
import { type DocumentColumns, DocumentMapper } from './documents';
import type { ImportPlan } from './import-plan';
import { LabelReader, REPEATED } from './label-reader';
import { checked, listed } from './rows/row';
import { badInput } from './text';

const BATCH = { documents: 2000, characters: 4_000_000 };
const BEIR_FIELDS = ['title', 'text'];
const namesSchema = collectionSettingsSchema.pick({ fields: true }).extend({ id: idSchema.optional() });

export interface ImportOptions extends Pick<DocumentColumns, 'id' | 'fields'> {
  /** Puts every judged query in this split, whatever its file is called. */
  split?: Split;
  existing?: Destination;
}

interface ReadDocument {
  document: Document;
  place: string;
  /** The table that it is a row of. */
  source?: string;
}

/** Reads an import's files as batches: documents, then queries, then judgments. Only ids and judgments are held in memory. */
export class ImportReader {
  readonly counts = { documents: 0, queries: 0, judgments: 0 };
  /** The id column for the collection to remember, if there is a new one. Known once the batches have been read. */
  idColumn?: string;
  /** The table that the batch in hand comes from, if it is one of documents. Such a batch never spans two. */
  source?: string;
  private readonly fieldsSeen = new Set<string>();
  private readonly columnsSeen = new Set<string>();
  private readonly documentsSeen = new Map<string, { digest: string; place: string }>();
  private readonly labels: LabelReader;
  private readonly columns: DocumentColumns;

  constructor(
    private readonly plan: ImportPlan,
    private readonly options: ImportOptions,
  ) {
    const isBeir = plan.documents.some((source) => source.layout === 'beir');
    this.labels = new LabelReader(options, plan.skips);
    this.columns = {
      id: options.id,
      usualId: options.existing?.idColumn,
      fields: options.fields ?? options.existing?.fields ?? (isBeir ? BEIR_FIELDS : undefined),
    };
  }

  /** The fields to search. Known once the batches have been read. */
  get fields(): string[] | undefined {
    return this.columns.fields?.slice() ?? (this.fieldsSeen.size ? [...this.fieldsSeen] : undefined);
  }

  /** What was left out. Known once the batches have been read. */
  get skipped(): Skipped[] {
    return this.plan.skips.all();
  }

  async *batches(): AsyncGenerator<Partial<Batch>> {
    await this.refuseUnsureKinds();
    for (const path of this.plan.queries) await this.labels.readQueries(path);
    let documents: Document[] = [];
    let characters = 0;
    for await (const { document, place, source } of this.documents()) {
      const json = JSON.stringify(document);
      if (this.isRepeat(document.id, json, place)) {
        if (source) this.plan.skips.add(REPEATED, place);
        continue;
      }
      if (source !== this.source || documents.length === BATCH.documents || characters >= BATCH.characters) {
        if (documents.length) yield { documents };
        [documents, characters, this.source] = [[], 0, source];
      }
      // A nested value may be searched too, which the mapper leaves among the attributes.
      const { fields } = this.columns.fields ? withFields(document, this.columns.fields) : document;
      for (const field of Object.keys(fields)) this.fieldsSeen.add(field);
      this.counts.documents++;
      documents.push(document);
      characters += json.length;
    }
    this.refuseMissingFields();
    checked(namesSchema, { fields: this.fields, id: this.idColumn }, "The files' columns");
    if (documents.length) yield { documents };

    const { queries, judgments } = this.labels.finish();
    Object.assign(this.counts, { queries: queries.length, judgments: judgments.length });
    for (const group of inGroupsOf(BATCH.documents, queries)) yield { queries: group };
    for (const group of inGroupsOf(LIMITS.batchItems, judgments)) yield { judgments: group };
  }

  private async refuseUnsureKinds(): Promise<void> {
    for (const source of this.plan.documents) {
      const doubt = await doubtAbout(source, this.options.existing, this.options.id);
      if (doubt) {
        throw badInput(
          source.path,
          `${doubt}. Nothing was changed. Say what the file holds with --documents, --queries or --qrels (its kind in the API).`,
        );
      }
    }
  }

  private async *documents(): AsyncGenerator<ReadDocument> {
    const { existing, id } = this.options;
    for (const { path, rows, layout } of this.plan.documents) {
      const mapper = new DocumentMapper(this.columns);
      const source = layout === 'pages' ? undefined : path;
      let isEmpty = true;
      for await (const row of rows()) {
        isEmpty = false;
        for (const column of row.cells.keys()) this.columnsSeen.add(column);
        if (row.unread) this.plan.skips.add(row.unread, row.place);
        yield { document: mapper.documentOf(row), place: row.place, source };
      }
      if (isEmpty) throw badInput(path, 'the file holds no documents.');
      if (source && (id || !existing?.idColumn)) this.idColumn ??= mapper.id;
    }
    const hasDocuments = this.plan.documents.length > 0 || existing?.hasDocuments;
    for (const path of this.plan.judgments)
      yield* this.labels.readJudgments(path, hasDocuments ? undefined : this.columns);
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
