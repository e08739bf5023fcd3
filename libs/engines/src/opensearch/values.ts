// A filter's own type decides how a value is read. So each value is indexed as text, and as a number or truth value
// where it can be one, all as tokens of one keyword field. Users' names never become fields of the mapping.
import { hash } from 'node:crypto';
import type { Condition, Document, Facet, Filter, Joined, Scalar } from '@tandem/contracts';
import { namesIn, OWN_NAMES, readAs, valuesOf, valuesTest } from '@tandem/search';
import type { Json } from './cluster';

const TYPES = ['string', 'number', 'boolean'];
/** Longer text is compared by this much of its start, and a hash of the whole. */
const MAX_CHARACTERS = 1000;
const HASH_CHARACTERS = 16;

function digest(text: string): string {
  return hash('sha256', text).slice(0, HASH_CHARACTERS);
}

/** Hexadecimal that sorts as the numbers do. */
function sortable(value: number): string {
  const [bits] = new BigUint64Array(Float64Array.of(value + 0).buffer);
  return BigInt.asUintN(64, value < 0 ? ~bits : bits | (1n << 63n))
    .toString(16)
    .padStart(16, '0');
}

function tokenOf(name: string, value: Scalar): string {
  const text = typeof value === 'number' ? sortable(value) : String(value);
  const short = text.length > MAX_CHARACTERS ? text.slice(0, MAX_CHARACTERS) + digest(text) : text;
  return digest(name) + (typeof value)[0] + short.toWellFormed();
}

export function valueTokens(document: Document): string[] {
  const names = new Set(namesIn(document));
  return [...names].flatMap((name) =>
    valuesOf(document, name).flatMap((value) => [
      digest(name),
      ...TYPES.map((type) => readAs(type, value))
        .filter((read) => !Number.isNaN(read))
        .map((read) => tokenOf(name, read)),
    ]),
  );
}

/** The name as it was given, and then as a table would have lowered it. */
function spellings(name: string): string[] {
  const lower = name.toLowerCase();
  return lower === name || OWN_NAMES.some((own) => own === lower) ? [name] : [name, lower];
}

function has(name: string): Json {
  return { term: { values: digest(name) } };
}

function conditionQuery(name: string, condition: Condition): Json {
  const { eq, in: among = eq === undefined ? undefined : [eq] } = condition;
  if (among) {
    const passes = valuesTest(condition);
    const allowed = among.filter((value) => passes([value]));
    return { terms: { values: allowed.map((value) => tokenOf(name, value)) } };
  }
  const ranges = ['string', 'number'].flatMap((type) => {
    const bounds = (['gt', 'gte', 'lt', 'lte'] as const).filter((kind) => typeof condition[kind] === type);
    const range = (lower?: string, upper?: string): Json => ({
      range: {
        values: {
          [lower ?? 'gte']: lower ? tokenOf(name, condition[lower as 'gt']!) : digest(name) + type[0],
          [upper ?? 'lt']: upper
            ? tokenOf(name, condition[upper as 'lt']!)
            : digest(name) + (type === 'number' ? 'o' : 't'),
        },
      },
    });
    // One value must be within both of its bounds.
    const [lower, upper] = ['g', 'l'].map((side) => bounds.filter((kind) => kind.startsWith(side)));
    return Array.from({ length: Math.max(lower.length, upper.length) }, (_, i) => range(lower[i], upper[i]));
  });
  return { bool: { filter: ranges } };
}

function anyOf(should: Json[]): Json {
  return should.length ? { bool: { should, minimum_should_match: 1 } } : { match_none: {} };
}

export function filterQuery(filter: Filter): Json {
  const { and, or, not } = filter as Joined;
  if (and) return { bool: { filter: and.map(filterQuery) } };
  if (or) return anyOf(or.map(filterQuery));
  if (not) return { bool: { must_not: filterQuery(not) } };
  const names = spellings((filter as Condition).field);
  return anyOf(
    names.map((name, i) => ({
      bool: { filter: conditionQuery(name, filter as Condition), must_not: names.slice(0, i).map(has) },
    })),
  );
}

export type FacetCounts = Record<
  string,
  { doc_count: number; top: { buckets: { key: string; doc_count: number }[]; sum_other_doc_count: number } }
>;

export function facetAggregations(fields: readonly string[], size: number): Json {
  const order = [{ _count: 'desc' }, { _key: 'desc' }];
  return Object.fromEntries(
    fields.flatMap(spellings).map((name) => {
      const terms = { field: 'values', include: `${digest(name)}s.*`, size, order };
      return [digest(name), { filter: has(name), aggs: { top: { terms } } }];
    }),
  );
}

export function facetIn(counts: FacetCounts, field: string, matched: number): Facet {
  const all = spellings(field).map((name) => counts[digest(name)]);
  const { doc_count: present, top } = all.find(({ doc_count }) => doc_count > 0) ?? all[0];
  const values = top.buckets.map(({ key, doc_count: count }) => ({
    value: key.slice(HASH_CHARACTERS + 1).slice(0, MAX_CHARACTERS),
    count,
  }));
  return { field, values, other: top.sum_other_doc_count, missing: matched - present };
}
