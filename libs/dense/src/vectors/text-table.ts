import { Numbering } from '@tandem/lists';

/** A slot that holds no text. It has no rows. */
const EMPTY = 0;

/**
 * Which texts each document has, and which rows each text. Documents and vectors meet through the key of their text, and
 * may arrive in either order. Both go by number in plain arrays, so that a pass over all documents stays in the cache.
 */
export class TextTable {
  private readonly numbering = new Numbering();
  /** By entry. A free entry has no id. */
  readonly ids = this.numbering.ids;
  readonly entries = this.numbering.numbers;
  /** By slot, then entry. */
  readonly texts: number[][] = [];
  /** By text. */
  readonly firstRows = [0];
  readonly rowCounts = [0];
  /** By text, the entries that have it. Most texts have one. */
  private readonly users: (number | Set<number> | undefined)[] = [undefined];
  private readonly textOfRow: number[] = [];
  private readonly numbers = new Map([['', EMPTY]]);

  /** Gives a text the next `count` rows. */
  addRows(key: string, count: number): void {
    const text = this.numberOf(key);
    this.firstRows[text] = this.textOfRow.length;
    this.rowCounts[text] = count;
    for (let row = 0; row < count; row++) this.textOfRow.push(text);
  }

  /** `keys` are by slot. Empty text has an empty key. */
  set(id: string, keys: readonly string[]): void {
    this.delete(id);
    while (this.texts.length < keys.length) this.texts.push(this.ids.map(() => EMPTY));
    const entry = this.numbering.add(id);
    this.texts.forEach((column, slot) => {
      const text = (column[entry] = this.numberOf(keys[slot] ?? ''));
      if (text === EMPTY) return;
      const users = this.users[text] ?? entry;
      this.users[text] = users === entry ? entry : (typeof users === 'number' ? new Set([users]) : users).add(entry);
    });
  }

  delete(id: string): void {
    const entry = this.numbering.delete(id);
    if (entry === undefined) return;
    for (const column of this.texts) {
      const users = this.users[column[entry]];
      if (typeof users === 'object') users.delete(entry);
      else this.users[column[entry]] = undefined;
      column[entry] = EMPTY;
    }
  }

  /** The entries that have a row's text, in any slot. */
  usersOf(row: number): Iterable<number> {
    const users = this.users[this.textOfRow[row]] ?? [];
    return typeof users === 'number' ? [users] : users;
  }

  /** The entries that have the text of one of the rows in one of the slots. */
  owners(rows: readonly number[], slots: readonly number[]): Set<number> {
    const owners = new Set<number>();
    for (const row of rows)
      for (const entry of this.usersOf(row))
        if (slots.some((slot) => this.texts[slot]?.[entry] === this.textOfRow[row])) owners.add(entry);
    return owners;
  }

  private numberOf(key: string): number {
    let text = this.numbers.get(key);
    if (text !== undefined) return text;
    this.numbers.set(key, (text = this.users.push(undefined) - 1));
    this.firstRows.push(0);
    this.rowCounts.push(0);
    return text;
  }
}
