import { type Scored, TopK } from '@tandem/contracts';

/** Normalised lists side by side, so that many weightings can be tried cheaply. An absent score is 0. */
export class ScoreTable {
  private readonly ids: string[];
  private readonly columns: Float64Array[];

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
