/** Gives ids small numbers, by which arrays can be indexed. The number of a deleted id is used again. */
export class Numbering {
  readonly numbers = new Map<string, number>();
  /** By number. A free number has no id. */
  readonly ids: (string | undefined)[] = [];
  private readonly free: number[] = [];

  /** The id's number, which is new if it had none. */
  add(id: string): number {
    let number = this.numbers.get(id);
    if (number !== undefined) return number;
    this.numbers.set(id, (number = this.free.pop() ?? this.ids.length));
    this.ids[number] = id;
    return number;
  }

  /** The number that the id had, if any. */
  delete(id: string): number | undefined {
    const number = this.numbers.get(id);
    if (number === undefined) return undefined;
    this.numbers.delete(id);
    this.ids[number] = undefined;
    this.free.push(number);
    return number;
  }
}
