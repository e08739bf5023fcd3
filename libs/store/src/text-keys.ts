// A text's key is a hash of it, under which its vectors are stored. A document's row has a run of keys for each list of
// fields that is embedded: one for the whole text, and then one for each field. An index's `firstKey` says where its run starts.
import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Document, embeddedTexts, withFields } from '@tandem/contracts';
import { Prisma } from './generated/client';

export interface KeyRun {
  fields: string[];
  /** Null for an index without a model, which has no keys. */
  firstKey: number | null;
}

export function textKey(text: string): string {
  return text && hash('sha256', text, 'base64url').slice(0, 22);
}

export function textKeysOf(document: Document, fields: readonly string[]): string[] {
  return embeddedTexts(withFields(document, fields), fields).map(textKey);
}

function inOrder(runs: readonly KeyRun[]): { fields: string[]; firstKey: number }[] {
  const fieldsAt = new Map(runs.flatMap(({ firstKey, fields }) => (firstKey === null ? [] : [[firstKey, fields]])));
  return [...fieldsAt].map(([firstKey, fields]) => ({ firstKey, fields })).sort((a, b) => a.firstKey - b.firstKey);
}

/** Where the keys of `fields` go: with those of the same fields, or else in the first gap that holds them. */
export function freeFirstKey(taken: readonly KeyRun[], fields: readonly string[]): number {
  const runs = inOrder(taken);
  const same = runs.find((run) => isDeepStrictEqual(run.fields, fields));
  if (same) return same.firstKey;
  let start = 0;
  for (const run of runs) {
    if (start + fields.length < run.firstKey) break;
    start = run.firstKey + run.fields.length + 1;
  }
  return start;
}

/** Each document's keys for all of a collection's indexes. */
export function storedKeys(documents: readonly Document[], indexes: readonly KeyRun[]): string[][] {
  const runs = inOrder(indexes);
  return documents.map((document) => {
    const keys: string[] = [];
    for (const { firstKey, fields } of runs) {
      while (keys.length < firstKey) keys.push('');
      keys.push(...textKeysOf(document, fields));
    }
    return keys;
  });
}

/** PostgreSQL arrays, one a line. */
export function keyLines(keys: readonly string[][]): string {
  return keys.map((each) => `{"${each.join('","')}"}`).join('\n');
}

/** The first `count` keys of a run, by default all of them, as an expression on a document's row. */
export function keysSql({ fields, firstKey }: KeyRun, count = fields.length + 1): Prisma.Sql {
  if (firstKey === null) return Prisma.sql`'{}'::text[]`;
  return Prisma.sql`"textKeys"[${firstKey + 1}::int:${firstKey + count}::int]`;
}
