import { z } from 'zod';
import { type Scalar, scalarSchema } from './filter';
import { LIMITS } from './limits';

/** Text that a PostgreSQL column returns as it was given. */
export const storableTextSchema = z.string().refine((text) => !text.includes('\0') && text.isWellFormed(), {
  error: 'contains a NUL character or half a surrogate pair',
  abort: true,
});

export const idSchema = storableTextSchema.min(1, { error: 'is empty', abort: true }).max(LIMITS.idCharacters);
export const collectionNameSchema = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u, 'must be up to 64 letters, digits, dots, dashes and underscores');

/** `en`, `eng` and `en-GB` all become `en`. */
export const languageSchema = z
  .string()
  .regex(/^[a-z]{2,3}([-_][a-z0-9]{2,8})*$/i, 'must be a language code such as en, de or zh')
  .transform((code) => new Intl.Locale(code.split(/[-_]/)[0]).language ?? 'und');

function charactersOf(value: Scalar | Scalar[]): number {
  return Array.isArray(value)
    ? value.reduce<number>((total, each) => total + charactersOf(each), 0)
    : Math.max(1, String(value).length);
}

/** A document's size: the text of its fields, and the names and values of its attributes. */
export function documentCharacters({ fields, attributes = {} }: Pick<Document, 'fields' | 'attributes'>): number {
  const inFields = Object.values(fields).reduce((total, { length }) => total + length, 0);
  return Object.entries(attributes).reduce(
    (total, [name, value]) => total + name.length + charactersOf(value),
    inFields,
  );
}

/** A document of any size. One that an earlier version stored may be over the limit. */
export const storedDocumentSchema = z.strictObject({
  id: idSchema,
  fields: z.record(z.string(), z.string()),
  attributes: z.record(z.string(), z.union([scalarSchema, z.array(scalarSchema)])).optional(),
  language: languageSchema.optional(),
  group: idSchema.optional(),
});

export type Document = z.infer<typeof storedDocumentSchema>;

export const documentSchema = storedDocumentSchema.check(({ value, issues }) => {
  if (documentCharacters(value) <= LIMITS.documentCharacters) return;
  const isFields = documentCharacters({ fields: value.fields }) > LIMITS.documentCharacters;
  const message = `hold more than ${LIMITS.documentCharacters} characters${isFields ? '' : ', with the fields'}`;
  issues.push({ code: 'custom', path: [isFields ? 'fields' : 'attributes'], message, input: undefined });
});

export const SPLITS = ['train', 'dev', 'test'] as const;
export const splitSchema = z.enum(SPLITS);
export type Split = z.infer<typeof splitSchema>;

export const queryTextSchema = storableTextSchema.max(LIMITS.queryCharacters);
export const querySchema = z.strictObject({
  id: idSchema,
  text: queryTextSchema,
  split: splitSchema.optional(),
  /** Without it, a query counts under the language of its answer. */
  language: languageSchema.optional(),
  /** A report has results for each tag. */
  tags: z.array(idSchema).max(LIMITS.tags).optional(),
});
export type Query = z.infer<typeof querySchema>;

export const judgmentSchema = z.strictObject({
  queryId: idSchema,
  documentId: idSchema,
  grade: z.int().min(-1000).max(1000),
  /** Who made it. By default, the name of the caller's key. */
  author: storableTextSchema.max(LIMITS.idCharacters).optional(),
  reason: storableTextSchema.max(LIMITS.queryCharacters).optional(),
  /** Where the judgment was read, such as `qrels/train.tsv:12`. Errors quote it; it is not stored. */
  source: z.string().max(4096).optional(),
});
export type Judgment = z.infer<typeof judgmentSchema>;

/** One piece of a write. Each item replaces the stored one with its id. */
export const batchSchema = z.object({
  documents: z.array(documentSchema).max(LIMITS.batchItems).default([]),
  queries: z.array(querySchema).max(LIMITS.batchItems).default([]),
  judgments: z.array(judgmentSchema).max(LIMITS.batchItems).default([]),
});
export type Batch = z.infer<typeof batchSchema>;

/** Grades by document id. */
export type Grades = ReadonlyMap<string, number>;

export interface JudgedQuery extends Query {
  grades: Grades;
}

export function positivesOf(grades: Grades): string[] {
  return [...grades].filter(([, grade]) => grade > 0).map(([id]) => id);
}

/** A document as of a sequence number.  */
export interface Change {
  id: string;
  seq: number;
  /** The document as JSON, or null once it is deleted. */
  body: string | null;
  /** The keys of `embeddedTexts` for the index's fields, which identify the document's vectors. */
  textKeys: string[];
}

export function documentIn(body: string): Document {
  return JSON.parse(body) as Document;
}

export function fieldText(document: Document, field: string): string {
  return Object.hasOwn(document.fields, field) ? document.fields[field] : '';
}

/** What the encoder reads: the fields in the release's order. */
export function embeddedText(document: Document, fields: readonly string[]): string {
  return fields
    .map((field) => fieldText(document, field).trim())
    .filter(Boolean)
    .join(' ');
}

/** The whole text, and then each field on its own. */
export function embeddedTexts(document: Document, fields: readonly string[]): string[] {
  return [embeddedText(document, fields), ...fields.map((field) => fieldText(document, field).trim())];
}
