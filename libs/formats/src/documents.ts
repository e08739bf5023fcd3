import { type Document, documentSchema, languageSchema, TandemError } from '@tandem/contracts';
import { COLUMNS } from './columns';
import { checked, columnName, findColumn, idIn, listed, looseName, type Row, textIn } from './rows/row';
import { badInput } from './text';

export interface DocumentColumns {
  id?: string;
  /** The id column of earlier imports, which is preferred to one with a usual name. */
  usualId?: string;
  /** The columns to search. Without this, those with a usual name for text are. */
  fields?: readonly string[];
}

type Attributes = NonNullable<Document['attributes']>;

const MAX_NESTING = 16;
const TEXT_NAMES: readonly string[] = COLUMNS.documentText;

function isScalar(value: unknown): value is string | number | boolean {
  return typeof value !== 'object' && value !== undefined;
}

/** A list of tags or a number is kept as an attribute even while it is searched, so that it filters as what it is. */
function isTypedValue(column: string, value: unknown): boolean {
  const isTyped = Array.isArray(value) ? value.every(isScalar) : isScalar(value) && typeof value !== 'string';
  return isTyped && !TEXT_NAMES.includes(looseName(column));
}

/** Nested objects become dotted names, and a list of anything but plain values becomes JSON text. */
function flatten(name: string, value: unknown, place: string, depth = 0): [string, Attributes[string]][] {
  if (value === null || value === undefined || value === '' || Number.isNaN(value)) return [];
  if (isScalar(value)) return [[name, value]];
  if (Array.isArray(value)) return [[name, value.every(isScalar) ? value : JSON.stringify(value)]];
  if (depth === MAX_NESTING) throw badInput(place, `"${name}" is nested more than ${MAX_NESTING} deep.`);
  return Object.entries(value).flatMap(([key, inner]) => flatten(`${name}.${key}`, inner, place, depth + 1));
}

/** Makes documents from the rows of one file. Whatever is not an id or a field is kept as an attribute. */
export class DocumentMapper {
  /** The column of the ids, once a row has been seen. */
  id?: string;
  /** Column by field name. */
  private readonly fields = new Map<string, string>();

  constructor(
    private readonly chosen: DocumentColumns,
    private readonly ignored: readonly string[] = [],
  ) {
    for (const field of chosen.fields ?? []) this.fields.set(field, columnName(field));
  }

  documentOf(row: Row, id = idIn(row, (this.id ??= this.idColumn(row)))): Document {
    const { cells, place } = row;
    if (!this.chosen.fields) this.findFields(row);
    const present = [...this.fields].filter(([, column]) => cells.has(column));
    const document: Document = {
      id,
      fields: Object.fromEntries(present.map(([field, column]) => [field, textIn(row, column)])),
    };
    const asText = [...this.fields.values()].filter((column) => !isTypedValue(column, cells.get(column)));
    const used = new Set([this.id, ...asText, ...this.ignored]);
    const attributes = [];
    for (const [i, [column, value]] of [...cells].entries()) {
      if (used.has(column)) continue;
      if (column === '__proto__') throw badInput(place, 'a column cannot be named "__proto__".');
      const language = (column === 'language' || column === 'lang') && languageSchema.safeParse(value).data;
      if (language) document.language = language;
      if (column === 'group' && isScalar(value)) document.group = textIn(row, column).trim() || undefined;
      else if (column !== 'language' || !language)
        attributes.push(...flatten(row.written?.[i] ?? column, value, place));
    }
    if (attributes.length) document.attributes = Object.fromEntries(attributes);
    return checked(documentSchema, document, place);
  }

  /** The columns that would be taken for the id and the text, as far as they are plain. */
  detect(row: Row): { id?: string; fields: string[] } {
    for (const find of [() => (this.id = this.idColumn(row)), () => this.findFields(row)]) {
      try {
        find();
      } catch (error) {
        if (!(error instanceof TandemError)) throw error;
      }
    }
    return { id: this.id, fields: [...this.fields.keys()] };
  }

  private idColumn({ cells, place }: Row): string {
    const columns = [...cells.keys()];
    const named = this.chosen.id && columnName(this.chosen.id);
    if (named && !cells.has(named))
      throw badInput(place, `there is no column "${named}". The columns are ${listed(columns)}.`);
    const likely = columns.filter((column) => /[\s_-]id$/.test(column));
    const { usualId } = this.chosen;
    const names = usualId ? [looseName(usualId), ...COLUMNS.documentId] : COLUMNS.documentId;
    const column = named ?? findColumn(columns, names) ?? (likely.length === 1 ? likely[0] : undefined);
    if (column) return column;
    throw badInput(place, `none of the columns ${listed(columns)} is plainly the id. Name it with --id.`);
  }

  /** Rows of JSON need not all have the same keys, so each row can add a field. */
  private findFields({ cells, place }: Row): void {
    const others = [...cells.keys()].filter((column) => column !== this.id && !this.ignored.includes(column));
    // The order decides what the encoder reads first, so it must not depend on the order of the columns.
    const usual = others.filter((column) => !this.fields.has(column) && TEXT_NAMES.includes(looseName(column)));
    for (const column of usual.sort((a, b) => TEXT_NAMES.indexOf(looseName(a)) - TEXT_NAMES.indexOf(looseName(b))))
      this.fields.set(column, column);
    if (this.fields.size) return;
    if (others.length !== 1)
      throw badInput(
        place,
        `none of the columns ${listed(cells.keys())} is plainly the text. Name them with --fields.`,
      );
    this.fields.set(others[0], others[0]);
  }
}
