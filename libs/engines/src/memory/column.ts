import { type Facet, type Scalar, sum, TopK } from '@tandem/contracts';

/** Every document's values under one name. Each different list of values is kept, and tested, once. */
export class Column {
  /** By code. The first is no value. */
  readonly lists: (readonly Scalar[])[] = [[]];
  /** By place. */
  private readonly codes: number[];
  private readonly known = new Map([['[]', 0]]);

  constructor(places: number) {
    this.codes = new Array<number>(places).fill(0);
  }

  set(place: number, values: readonly Scalar[]): void {
    const key = JSON.stringify(values);
    if (!this.known.has(key)) this.known.set(key, this.lists.push(values) - 1);
    this.codes[place] = this.known.get(key)!;
  }

  tester(test: (values: readonly Scalar[]) => boolean): (place: number) => boolean {
    const [UNTESTED, FAILS, PASSES] = [0, 1, 2];
    const verdicts = new Uint8Array(this.lists.length).fill(UNTESTED);
    return (place) => {
      const code = this.codes[place] ?? 0;
      return (verdicts[code] ||= test(this.lists[code]) ? PASSES : FAILS) === PASSES;
    };
  }

  /** The commonest values. A document counts once for each different value that it has. */
  facet(field: string, places: readonly number[], size: number): Facet {
    const byCode = new Uint32Array(this.lists.length);
    for (const place of places) byCode[this.codes[place] ?? 0]++;
    const counts = new Map<string, number>();
    for (let code = 1; code < byCode.length; code++) {
      if (byCode[code] === 0) continue;
      const values = this.lists[code].map(String);
      for (const value of values.length > 1 ? new Set(values) : values)
        counts.set(value, (counts.get(value) ?? 0) + byCode[code]);
    }
    const top = new TopK(size);
    for (const [value, count] of counts) if (count >= top.floor) top.offer(value, count);
    const values = top.ranked().map(({ id, score }) => ({ value: id, count: score }));
    return { field, values, other: sum(counts.values()) - sum(values.map(({ count }) => count)), missing: byCode[0] };
  }
}
