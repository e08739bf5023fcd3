import { dot } from '@tandem/lists';

export const BLOCK_ROWS = 256;

/** Vectors of one width, by row. They are kept in blocks, so growing copies nothing. */
export class Matrix {
  rows = 0;
  readonly blocks: Float32Array[] = [];

  constructor(readonly width: number) {}

  /** Adds the next rows, given end to end. */
  append(vectors: Float32Array): void {
    const { width, blocks } = this;
    for (let start = 0; start < vectors.length;) {
      const used = this.rows % BLOCK_ROWS;
      if (used === 0) blocks.push(new Float32Array(BLOCK_ROWS * width));
      const part = vectors.subarray(start, start + (BLOCK_ROWS - used) * width);
      blocks.at(-1)!.set(part, used * width);
      start += part.length;
      this.rows += part.length / width;
    }
  }

  dot(vector: Float32Array, row: number): number {
    return dot(vector, this.blocks[Math.floor(row / BLOCK_ROWS)], (row % BLOCK_ROWS) * this.width);
  }
}
