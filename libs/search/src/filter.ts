import { clausesOf, type Condition, type Document, type Filter, type Joined, type Scalar } from '@tandem/contracts';

export const OWN_NAMES = ['id', 'language', 'group'] as const;

/** The names under which a document may have values. */
export function namesIn({ attributes = {}, fields }: Document): string[] {
  return [...OWN_NAMES, ...Object.keys(attributes), ...Object.keys(fields)];
}

/** A document's values under a name. Tables lower the case of their headers, so that spelling is tried too. */
export function valuesOf(document: Document, name: string): readonly Scalar[] {
  const own = OWN_NAMES.find((each) => each === name);
  const value = (own && document[own]) ?? lookUp(document, name) ?? lookUp(document, name.toLowerCase()) ?? [];
  return Array.isArray(value) ? value : [value];
}

function lookUp({ attributes, fields }: Document, name: string): Scalar | Scalar[] | undefined {
  if (attributes && Object.hasOwn(attributes, name)) return attributes[name];
  return Object.hasOwn(fields, name) && fields[name] ? fields[name] : undefined;
}

/** The largest number that JavaScript has takes fewer, with its separators. */
const MAX_NUMBER_CHARACTERS = 500;

/** Reads `9.5`, `9,5`, `1,234.5` and `1.234,5`. `1,234` could be either, and so is no number. */
function numberIn(text: string): number {
  if (text.length > MAX_NUMBER_CHARACTERS) return NaN;
  if (text.trim() && !Number.isNaN(Number(text))) return Number(text);
  const bare = text.normalize('NFKC').replace(/\s/g, '');
  if (!bare || /^[-+]?[1-9]\d{0,2},\d{3}$/.test(bare)) return NaN;
  return Number(
    /^[^,]*,\d+$/.test(bare) ? bare.replaceAll('.', '').replace(',', '.') : bare.replace(/,(?=\d{3}\b)/g, ''),
  );
}

/** The filter's own type decides: against 10, the text "9.50" is a number, and against "10" it is text. */
export function readAs(type: string, value: Scalar): Scalar {
  if (typeof value === type) return value;
  const text = String(value);
  if (type === 'number') return numberIn(text);
  if (type === 'boolean' && /^(true|false)$/i.test(text)) return text.length === 'true'.length;
  return type === 'boolean' ? NaN : text;
}

function oneOf(allowed: readonly Scalar[]): (value: Scalar) => boolean {
  const set = new Set(allowed);
  const types = ['string', 'number', 'boolean'].filter((type) => allowed.some((each) => typeof each === type));
  return (value) => types.some((type) => set.has(readAs(type, value)));
}

function valueTests({ eq, in: among, gt, gte, lt, lte }: Condition): ((value: Scalar) => boolean)[] {
  const tests = [];
  if (eq !== undefined) tests.push(oneOf([eq]));
  if (among) tests.push(oneOf(among));
  if (gt !== undefined) tests.push((value: Scalar) => readAs(typeof gt, value) > gt);
  if (gte !== undefined) tests.push((value: Scalar) => readAs(typeof gte, value) >= gte);
  if (lt !== undefined) tests.push((value: Scalar) => readAs(typeof lt, value) < lt);
  if (lte !== undefined) tests.push((value: Scalar) => readAs(typeof lte, value) <= lte);
  return tests;
}

/** A condition holds if any one of the document's values passes all its tests, and never for a missing value. */
export function valuesTest(condition: Condition): (values: readonly Scalar[]) => boolean {
  const tests = valueTests(condition);
  return (values) => values.some((value) => tests.every((test) => test(value)));
}

export function conditionsOf(filter: Filter): Condition[] {
  return 'field' in filter && filter.field !== undefined ? [filter] : clausesOf(filter).flatMap(conditionsOf);
}

/** The filter as a test of anything that its conditions can be tested on. */
export function combineConditions<T>(
  filter: Filter,
  testOf: (condition: Condition) => (item: T) => boolean,
): (item: T) => boolean {
  const { and, or, not } = filter as Joined;
  const parts = clausesOf(filter).map((clause) => combineConditions(clause, testOf));
  if (and) return (item) => parts.every((part) => part(item));
  if (or) return (item) => parts.some((part) => part(item));
  return not ? (item) => !parts[0](item) : testOf(filter as Condition);
}

export function compileFilter(filter: Filter): (document: Document) => boolean {
  return combineConditions(filter, (condition) => {
    const test = valuesTest(condition);
    return (document) => test(valuesOf(document, condition.field));
  });
}
