import { clauseCount, type Condition, type Document, type Facet, type Filter } from '@tandem/contracts';
import type { FilterMatches } from '@tandem/dense';
import { sum } from '@tandem/lists';
import { forEachYielding, mapYielding, pause, rangesOf } from '@tandem/runtime';
import { combineConditions, conditionsOf, namesIn, OWN_NAMES, valuesOf, valuesTest } from '@tandem/search';
import { Column } from './column';
import type { HeldDocuments } from './held-documents';

/** Past either, the columns that were used longest ago are dropped. */
const MOST = { columns: 64, bytes: 256 * 2 ** 20 };
/** Until the documents' names are known, a pass makes only this many columns, since each may be for nothing. */
const UNCHECKED_COLUMNS = 8;
/** A filter that passes less than this share of a sample has its documents listed. */
const TIGHT = { share: 0.08, sample: 512 };
/** A column keeps the values that edits have replaced. Past this many for each document, it is made again. */
const MAX_LISTS_PER_PLACE = 4;
/** How many clauses are tested on documents between looks at the clock. */
const TESTS_PER_STEP = 64;

/** The items that pass a test which takes `clauses` steps. */
async function passing<T>(
  items: readonly T[],
  clauses: number,
  passes: (item: T, index: number) => boolean,
): Promise<T[]> {
  const found: T[] = [];
  await forEachYielding(rangesOf(items.length, Math.ceil(TESTS_PER_STEP / clauses)), ([start, end]) => {
    for (let i = start; i < end; i++) if (passes(items[i], i)) found.push(items[i]);
  });
  return found;
}

/** Filters and facets. A column is made when a search first names it, and then follows the writes. */
export class Columns {
  /** The least recently used is first. */
  private readonly columns = new Map<string, { column: Column; filled: Promise<void> }>();
  /** Every name that a document has had, once a pass has been made. No other name needs one. */
  private readonly names = new Set<string>();
  private knowsNames = false;
  private matchesByFilter = new WeakMap<Filter, Promise<FilterMatches>>();
  /** A filter's clauses read one document after another, and it is parsed once for them all. */
  private parsed?: { place: number; document?: Document };

  constructor(private readonly held: HeldDocuments) {}

  follow(place: number): void {
    this.parsed = undefined;
    if (this.columns.size === 0 && !this.knowsNames) return;
    this.matchesByFilter = new WeakMap();
    this.read(place, this.columns);
    for (const [name, { column }] of this.columns)
      if (column.lists.length > MAX_LISTS_PER_PLACE * this.held.ids.length + 1) this.columns.delete(name);
  }

  /** Both sides of a search ask, and share the answer. */
  async select(filter: Filter | undefined): Promise<FilterMatches | undefined> {
    if (!filter) return undefined;
    return this.matchesByFilter.getOrInsertComputed(filter, () => this.matchesOf(filter));
  }

  /** Counts over those of the documents that pass the filter. */
  async facets(
    ids: readonly string[],
    filter: Filter | undefined,
    fields: readonly string[],
    size: number,
  ): Promise<{ matched: number; facets: Facet[] }> {
    const matches = filter ? await passing(ids, clauseCount(filter), (await this.select(filter))!.has) : ids;
    const columns = await this.get(fields);
    const places = matches.map((id) => this.held.places.get(id) ?? -1);
    const facets: Facet[] = [];
    for (const field of fields) {
      if (facets.length && places.length > TIGHT.sample) await pause();
      facets.push(await columns.get(field)!.facet(field, places, size));
    }
    return { matched: matches.length, facets };
  }

  private async matchesOf(filter: Filter): Promise<FilterMatches> {
    const [conditions, clauses] = [conditionsOf(filter), clauseCount(filter)];
    const columns = await this.get(conditions.map(({ field }) => field));
    const testerOf = (condition: Condition) =>
      [condition, columns.get(condition.field)!.tester(valuesTest(condition))] as const;
    const testers = new Map(await mapYielding(conditions, testerOf));
    const test = combineConditions(filter, (condition) => testers.get(condition)!);
    const { ids, places } = this.held;
    const passes = (place: number): boolean => test(place) && ids[place] !== undefined;
    const sampled = Math.min(TIGHT.sample, ids.length);
    const sample = Array.from({ length: sampled }, (_, i) => Math.floor((i * ids.length) / sampled));
    const isTight = (await passing(sample, clauses, passes)).length < TIGHT.share * sampled;
    return {
      has: (id) => passes(places.get(id)!),
      few: isTight ? ((await passing(ids, clauses, (_, place) => passes(place))) as string[]) : undefined,
    };
  }

  private async get(asked: readonly string[]): Promise<Map<string, Column>> {
    if (!this.knowsNames && asked.length)
      await this.filled([...new Set(asked.map((name) => name.toLowerCase()))].slice(0, UNCHECKED_COLUMNS));
    const names = asked.map((name) => this.columnName(name));
    const found = await this.filled(names.filter((name) => name !== undefined));
    const nothing = new Column(0, () => []);
    return new Map(asked.map((name, i) => [name, found.get(names[i]!) ?? nothing]));
  }

  /** The spellings that `valuesOf` reads as the same name share a column. A name that no document has needs none. */
  private columnName(name: string): string | undefined {
    const lower = name.toLowerCase();
    if (this.names.has(name) || OWN_NAMES.some((own) => own === lower)) return name;
    return this.names.has(lower) ? lower : undefined;
  }

  private async filled(names: readonly string[]): Promise<Map<string, Column>> {
    const lacking = [...new Set(names)].filter((name) => !this.columns.has(name));
    if (lacking.length) this.fill(lacking);
    const found = new Map(names.map((name) => [name, this.columns.get(name)!]));
    for (const [name, each] of found) if (this.columns.delete(name)) this.columns.set(name, each);
    for (const each of found.values()) await each.filled;
    if (lacking.length) this.trim(found);
    return new Map([...found].map(([name, { column }]) => [name, column]));
  }

  private trim(inUse: ReadonlyMap<string, unknown>): void {
    let bytes = sum([...this.columns.values()].map(({ column }) => column.bytes));
    for (const [name, { column }] of this.columns) {
      if (this.columns.size <= MOST.columns && bytes <= MOST.bytes) return;
      if (!inUse.has(name) && this.columns.delete(name)) bytes -= column.bytes;
    }
  }

  /** One pass serves all the names. Writes that come meanwhile reach the columns through `follow`. */
  private fill(names: string[]): void {
    const columnOf = (name: string): Column =>
      new Column(this.held.ids.length, (place) => {
        if (this.parsed?.place !== place) this.parsed = { place, document: this.held.at(place) };
        return this.parsed.document ? valuesOf(this.parsed.document, name) : [];
      });
    const fresh = new Map(names.map((name) => [name, { column: columnOf(name) }]));
    const filled = forEachYielding(this.held.ids.keys(), (place) => this.read(place, fresh)).then(() => {
      this.knowsNames = true;
    });
    for (const [name, { column }] of fresh) this.columns.set(name, { column, filled });
  }

  private read(place: number, columns: ReadonlyMap<string, { column: Column }>): void {
    const document = this.held.at(place);
    for (const name of document ? namesIn(document) : []) this.names.add(name);
    for (const [name, { column }] of columns) column.set(place, document ? valuesOf(document, name) : []);
  }
}
