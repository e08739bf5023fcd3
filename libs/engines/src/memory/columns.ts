import { type Facet, type Filter, inTurns } from '@tandem/contracts';
import type { Selection } from '@tandem/dense';
import { combineConditions, conditionsOf, namesIn, valuesOf, valuesTest } from '@tandem/search';
import { Column } from './column';
import type { HeldDocuments } from './held-documents';

const MAX_COLUMNS = 64;
/** A filter that passes less than this share of a sample has its documents listed. */
const TIGHT = { share: 0.08, sample: 512 };
/** A column keeps the values that edits have replaced. Past this many for each document, it is made again. */
const MAX_LISTS_PER_PLACE = 4;

/** Filters and facets. A column is made when a search first names it, and then follows the writes. */
export class Columns {
  private readonly columns = new Map<string, { column: Column; filled: Promise<void> }>();
  /** Every name that a document has had, once a pass has been made. No other name needs one. */
  private readonly names = new Set<string>();
  private knowsNames = false;
  private selections = new WeakMap<Filter, Promise<Selection>>();

  constructor(private readonly held: HeldDocuments) {}

  follow(place: number): void {
    if (this.columns.size === 0 && !this.knowsNames) return;
    this.selections = new WeakMap();
    this.read(place, this.columns);
    for (const [name, { column }] of this.columns)
      if (column.lists.length > MAX_LISTS_PER_PLACE * this.held.ids.length + 1) this.columns.delete(name);
  }

  /** Both sides of a search ask, and share the answer. */
  async select(filter: Filter | undefined): Promise<Selection | undefined> {
    if (!filter) return undefined;
    if (!this.selections.has(filter)) this.selections.set(filter, this.selectionOf(filter));
    return this.selections.get(filter);
  }

  async facets(ids: readonly string[], fields: readonly string[], size: number): Promise<Facet[]> {
    const columns = await this.get(fields);
    const places = ids.map((id) => this.held.places.get(id) ?? -1);
    return fields.map((field) => columns.get(field)!.facet(field, places, size));
  }

  private async selectionOf(filter: Filter): Promise<Selection> {
    const columns = await this.get(conditionsOf(filter).map(({ field }) => field));
    const test = combineConditions(filter, (condition) => columns.get(condition.field)!.tester(valuesTest(condition)));
    const { ids, places } = this.held;
    const passes = (place: number): boolean => test(place) && ids[place] !== undefined;
    let passing = 0;
    for (let i = 0; i < TIGHT.sample; i++) passing += Number(passes(Math.floor((i * ids.length) / TIGHT.sample)));
    return {
      has: (id) => passes(places.get(id)!),
      few: passing < TIGHT.share * TIGHT.sample ? (ids.filter((_, place) => passes(place)) as string[]) : undefined,
    };
  }

  private async get(names: readonly string[]): Promise<Map<string, Column>> {
    const exists = (name: string): boolean =>
      !this.knowsNames || this.names.has(name) || this.names.has(name.toLowerCase());
    const lacking = [...new Set(names)].filter((name) => exists(name) && !this.columns.has(name));
    if (lacking.length) this.fill(lacking);
    const found = new Map(names.map((name) => [name, this.columns.get(name)]));
    for (const each of found.values()) await each?.filled;
    for (const name of this.columns.keys())
      if (this.columns.size > MAX_COLUMNS && !found.has(name)) this.columns.delete(name);
    return new Map([...found].map(([name, each]) => [name, each?.column ?? new Column(0)]));
  }

  /** One pass serves all the names. Writes that come meanwhile reach the columns through `follow`. */
  private fill(names: string[]): void {
    const fresh = new Map(names.map((name) => [name, { column: new Column(this.held.ids.length) }]));
    const filled = inTurns(this.held.ids.keys(), (place) => this.read(place, fresh)).then(() => {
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
