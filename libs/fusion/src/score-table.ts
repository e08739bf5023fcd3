import type { Scored } from '@tandem/contracts';
import { TopK } from '@tandem/lists';

/** A lead that rounding cannot turn into a tie. */
const CLEAR_LEAD = 1e-9;

/** Normalised lists side by side, so that many weightings can be tried cheaply. An absent score is 0. */
export class ScoreTable {
  private ids: string[];
  private columns: Float64Array[];

  constructor(lists: readonly (readonly Scored[])[]) {
    const rows = new Map<string, number>();
    for (const list of lists) for (const { id } of list) if (!rows.has(id)) rows.set(id, rows.size);
    this.ids = [...rows.keys()];
    this.columns = lists.map((list) => {
      const column = new Float64Array(rows.size);
      for (const { id, score } of list) column[rows.get(id)!] = score;
      return column;
    });
  }

  /** Drops the rows that `k` others beat in every list. No weights that are 0 or more can bring those into the best `k`. */
  keepContenders(k: number): void {
    const { columns } = this;
    const kept: number[] = [];
    for (let row = 0; row < this.ids.length; row++) {
      let beaten = 0;
      for (let i = 0; i < kept.length && beaten < k; i++)
        if (columns.every((column) => column[kept[i]] > column[row] + CLEAR_LEAD)) beaten++;
      if (beaten < k) kept.push(row);
    }
    this.ids = kept.map((row) => this.ids[row]);
    this.columns = columns.map((column) => Float64Array.from(kept, (row) => column[row]));
  }

  /** The best `k` by the weighted sum of their scores. */
  top(weights: readonly number[], k: number): Scored[] {
    const { ids, columns } = this;
    const top = new TopK(k);
    for (let row = 0; row < ids.length; row++) {
      let score = 0;
      for (let i = 0; i < columns.length; i++) score += weights[i] * columns[i][row];
      if (score >= top.floor) top.offer(ids[row], score);
    }
    return top.ranked();
  }
}
