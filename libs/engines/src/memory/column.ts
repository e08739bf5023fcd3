import { type Facet, type Scalar, TandemError } from '@tandem/contracts';
import { sum, TopK } from '@tandem/lists';
import { forEachYielding, rangesOf } from '@tandem/runtime';

/** The code of a list that the column does not keep. */
const UNKEPT = -1;
/**
 * In characters of JSON. Short lists are always kept, and longer ones until they reach `all` together. So a filter on a
 * text field does not bring the whole collection onto the heap.
 */
const KEPT = { short: 64, longest: 16_000, all: 2 ** 24 };
/** About what a kept list takes, besides its text. */
const LIST_BYTES = 150;
/** A facet may read this many characters of lists that are not kept. */
const MAX_FACET_CHARACTERS = 2 ** 22;
const CODES_PER_STEP = 256;

type Values = readonly Scalar[];

/** Every document's values under one name. Each different list of values is kept, and tested, once. */
export class Column {
  /** By code. The first is no value. */
  readonly lists: Values[] = [[]];
  /** About how much memory it takes. */
  bytes: number;
  /** By place. */
  private readonly codes: number[];
  private readonly known = new Map([['[]', 0]]);
  private longCharacters = 0;

  /** `valuesAt` reads a document, for the lists that are not kept. */
  constructor(
    places: number,
    private readonly valuesAt: (place: number) => Values,
  ) {
    this.codes = new Array<number>(places).fill(0);
    this.bytes = 8 * places;
  }

  set(place: number, values: Values): void {
    const key = JSON.stringify(values);
    this.codes[place] = key.length > KEPT.longest ? UNKEPT : (this.known.get(key) ?? this.keep(key, values));
  }

  tester(test: (values: Values) => boolean): (place: number) => boolean {
    const [UNTESTED, FAILS, PASSES] = [0, 1, 2];
    const verdicts = new Uint8Array(this.lists.length).fill(UNTESTED);
    return (place) => {
      const code = this.codes[place] ?? 0;
      if (code === UNKEPT) return test(this.valuesAt(place));
      return (verdicts[code] ||= test(this.lists[code]) ? PASSES : FAILS) === PASSES;
    };
  }

  /** The commonest values. A document counts once for each different value that it has. */
  async facet(field: string, places: readonly number[], size: number): Promise<Facet> {
    const [byCode, unkept] = [new Uint32Array(this.lists.length), [] as number[]];
    for (const place of places) {
      const code = this.codes[place] ?? 0;
      if (code === UNKEPT) unkept.push(place);
      else byCode[code]++;
    }
    const counts = new Map<string, number>();
    const count = (list: Values, documents: number): void => {
      const values = list.map(String);
      for (const value of values.length > 1 ? new Set(values) : values)
        counts.set(value, (counts.get(value) ?? 0) + documents);
    };
    await forEachYielding(rangesOf(byCode.length, CODES_PER_STEP), ([start, end]) => {
      for (let code = start; code < end; code++) if (byCode[code]) count(this.lists[code], byCode[code]);
    });
    let characters = 0;
    await forEachYielding(unkept, (place) => {
      const values = this.valuesAt(place);
      for (const value of values) characters += counts.has(String(value)) ? 0 : String(value).length;
      if (characters > MAX_FACET_CHARACTERS)
        throw new TandemError('PAYLOAD_TOO_LARGE', `"${field}" holds too much different text to be a facet.`);
      count(values, 1);
    });
    const top = new TopK(size);
    for (const [value, count] of counts) if (count >= top.floor) top.offer(value, count);
    const values = top.ranked().map(({ id, score }) => ({ value: id, count: score }));
    return { field, values, other: sum(counts.values()) - sum(values.map(({ count }) => count)), missing: byCode[0] };
  }

  private keep(key: string, values: Values): number {
    if (key.length > KEPT.short && (this.longCharacters += key.length) > KEPT.all) return UNKEPT;
    this.bytes += LIST_BYTES + 4 * key.length;
    this.known.set(key, this.lists.length);
    return this.lists.push(values) - 1;
  }
}
