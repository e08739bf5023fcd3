// A document is stored as it was written. Which of its values are fields depends on the release that reads it.
import type { Document } from './collection';
import type { Scalar } from './filter';

/** A value as it is searched. */
export function valueText(value: Scalar | Scalar[]): string {
  return [value].flat().join(', ');
}

/** The names of a document's values that could be searched. */
export function searchableNames({ fields, attributes = {}, group }: Document): string[] {
  return ['id', ...Object.keys(fields), ...Object.keys(attributes), ...(group === undefined ? [] : ['group'])];
}

/** `name` if it is among `names`, or else one that differs only in case, since tables lower the case of their headers. */
export function spellingAmong(names: readonly string[], name: string): string | undefined {
  return names.includes(name) ? name : names.find((each) => each.toLowerCase() === name.toLowerCase());
}

function ownValue({ id, group }: Document, name: string): string | undefined {
  return name === 'id' ? id : name === 'group' ? group : undefined;
}

/**
 * The document as a release that searches `names` has it: those are its fields, and its other values are attributes.
 * No value is lost. A list or a number stays an attribute too, so that filters and facets read it as before.
 */
export function withFields(document: Document, names: readonly string[]): Document {
  const written = Object.keys(document.fields);
  if (written.length === names.length && written.every((name) => names.includes(name))) return document;
  const fields = new Map(Object.entries(document.fields));
  const attributes = new Map(Object.entries(document.attributes ?? {}));
  for (const [name, text] of fields) {
    if (names.includes(name)) continue;
    const twin = attributes.get(name) ?? ownValue(document, name);
    if (text && twin === undefined) attributes.set(name, text);
    // It stays where it is if its name is taken by another value.
    if (!text || twin === undefined || valueText(twin) === text) fields.delete(name);
  }
  for (const name of names) {
    if (fields.has(name)) continue;
    const spelling = spellingAmong([...attributes.keys()], name);
    const value = spelling === undefined ? ownValue(document, name) : attributes.get(spelling);
    if (value === undefined) continue;
    fields.set(name, valueText(value));
    if (typeof value === 'string' && spelling === name) attributes.delete(name);
  }
  const arranged: Document = { ...document, fields: Object.fromEntries(fields) };
  if (attributes.size) arranged.attributes = Object.fromEntries(attributes);
  else if (Object.keys(document.attributes ?? {}).length) delete arranged.attributes;
  return arranged;
}
