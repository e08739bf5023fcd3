import { isDeepStrictEqual } from 'node:util';
import {
  type ChangeCounts,
  type Document,
  documentIn,
  idsOf,
  type ImportChanges,
  TandemError,
  withFields,
} from '@tandem/contracts';
import { forEachYielding } from '@tandem/runtime';
import type { Transaction } from './database';

/** Small rows may replace large documents, so the stored ones are read only this much at a time. */
const BYTES_AT_ONCE = 8 * 2 ** 20;
const NAMED_COLUMNS = 10;

/** The columns in which a document has a value, in lower case as a table has them. */
function filledColumns({ fields, attributes = {}, language, group }: Document): string[] {
  return [...Object.entries(fields), ...Object.entries(attributes), ...Object.entries({ language, group })]
    .filter(([, value]) => value !== undefined && value !== '' && !(Array.isArray(value) && value.length === 0))
    .map(([name]) => name.toLowerCase());
}

/** An empty cell is stored as an empty field where its column is searched, and otherwise not at all. The two are the same. */
function comparable(document: Document, fields: readonly string[]): Document {
  const arranged = withFields(document, fields);
  return { ...arranged, fields: Object.fromEntries(Object.entries(arranged.fields).filter(([, text]) => text)) };
}

/** The columns that one source of an import has values in, and how many documents it takes each other value from. */
interface SourceColumns {
  filled: Set<string>;
  erased: Map<string, number>;
}

/** Compares an import's documents with those that they replace, before they do. */
export class DocumentChanges {
  readonly counts: ChangeCounts = { added: 0, changed: 0, unchanged: 0 };
  private readonly sources = new Map<string, SourceColumns>();

  constructor(
    private readonly tx: Transaction,
    private readonly collectionId: number,
    /** The live release's. A value that has only moved between the fields and the attributes is no change. */
    private readonly fields: readonly string[],
  ) {}

  get erased(): ImportChanges['erased'] {
    const all = new Map<string, number>();
    for (const { erased } of this.sources.values())
      for (const [column, count] of erased) all.set(column, (all.get(column) ?? 0) + count);
    return [...all].map(([column, documents]) => ({ column, documents }));
  }

  async compare(documents: Document[], source = 'The import'): Promise<void> {
    const columns = this.sources.get(source) ?? { filled: new Set<string>(), erased: new Map<string, number>() };
    this.sources.set(source, columns);
    for (const document of documents) for (const column of filledColumns(document)) columns.filled.add(column);
    const given = new Map(documents.map((document) => [document.id, document]));
    this.counts.added += documents.length;
    for await (const rows of this.stored(idsOf(documents))) {
      await forEachYielding(rows, ({ id, body }) => {
        const [before, after] = [documentIn(body), given.get(id)!].map((each) => comparable(each, this.fields));
        const isSame = isDeepStrictEqual(before, after);
        this.counts.added--;
        this.counts[isSame ? 'unchanged' : 'changed']++;
        if (isSame) return;
        const kept = new Set(filledColumns(after));
        for (const column of new Set(filledColumns(before)))
          if (!kept.has(column)) columns.erased.set(column, (columns.erased.get(column) ?? 0) + 1);
      });
    }
  }

  /** Throws if a source has no value at all in a column that it takes from stored documents. */
  refuseErasedColumns(): void {
    for (const [source, { filled, erased }] of this.sources) {
      const whole = [...erased].filter(([column]) => !filled.has(column));
      if (whole.length === 0) continue;
      const named = whole.slice(0, NAMED_COLUMNS).map(([column, count]) => `"${column}" from ${count}`);
      const more = whole.length > named.length ? `, and ${whole.length - named.length} more columns` : '';
      throw new TandemError(
        'CONFLICT',
        `${source} would erase ${named.join(', ')} of the stored documents${more}, since a row replaces the whole document with its id. ` +
          'Nothing was changed. Add the columns, or erase them with --allow-erase (allowErase in the API).',
      );
    }
  }

  private async *stored(ids: string[]): AsyncGenerator<{ id: string; body: string }[]> {
    const { tx, collectionId } = this;
    const groups = await tx.$queryRaw<{ ids: string[] }[]>`
      SELECT array_agg(id) AS ids FROM (
        SELECT id, sum(octet_length(body)) OVER (ORDER BY id) / ${BYTES_AT_ONCE}::int AS part FROM "Document"
        WHERE "collectionId" = ${collectionId} AND id = ANY(${ids}::text[]) AND body IS NOT NULL) AS sized
      GROUP BY part`;
    for (const group of groups)
      yield await tx.$queryRaw`SELECT id, body FROM "Document" WHERE "collectionId" = ${collectionId} AND id = ANY(${group.ids}::text[])`;
  }
}
