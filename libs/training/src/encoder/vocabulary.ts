import type { HostTensor } from '@tandem/compute';
import type { Tokens } from '@tandem/dense';

type Table = HostTensor<Float32Array>;

/** The rows of the token table that a training set uses. A multilingual model is mostly rows that it does not. */
export class UsedVocabulary {
  private readonly rows = new Map<number, number>();

  constructor(
    private readonly table: Table,
    sequences: readonly Tokens[],
  ) {
    for (const ids of sequences) for (const id of ids) if (!this.rows.has(id)) this.rows.set(id, this.rows.size);
  }

  renumber(ids: Tokens): Tokens {
    return ids.map((id) => this.rows.get(id)!);
  }

  compactTable(): Table {
    const width = this.table.shape[1];
    const data = new Float32Array(this.rows.size * width);
    for (const [id, row] of this.rows) data.set(this.table.data.subarray(id * width, (id + 1) * width), row * width);
    return { shape: [this.rows.size, width], data };
  }

  /** The whole table, with the used rows taken from `compact`. */
  fullTable(compact: Table): Table {
    const width = this.table.shape[1];
    const data = this.table.data.slice();
    for (const [id, row] of this.rows) data.set(compact.data.subarray(row * width, (row + 1) * width), id * width);
    return { shape: this.table.shape, data };
  }
}
