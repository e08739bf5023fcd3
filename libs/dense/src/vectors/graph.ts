import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Index } from 'usearch';

const HNSW = { connectivity: 24, expansion_add: 200, expansion_search: 400 };

/** USearch reads and writes only files. */
function throughFile<T>(work: (path: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'tandem-graph-'));
  try {
    return work(join(folder, 'graph'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** An HNSW graph, from USearch, over the first rows of a vector space. It only nominates; exact cosines decide. */
export class NeighbourGraph {
  private constructor(private readonly index: Index) {}

  static open(width: number, saved?: Uint8Array): NeighbourGraph {
    // USearch's ES module build cannot find its own binary.
    const { Index, MetricKind, ScalarKind } = createRequire(import.meta.url)('usearch') as typeof import('usearch');
    const index = new Index({
      dimensions: width,
      metric: MetricKind.Cos,
      quantization: ScalarKind.I8,
      multi: false,
      ...HNSW,
    });
    if (saved) {
      throughFile((path) => {
        writeFileSync(path, saved);
        index.load(path);
      });
    }
    return new NeighbourGraph(index);
  }

  get rows(): number {
    return this.index.size();
  }

  /** Adds the next rows, given end to end. */
  append(vectors: Float32Array): void {
    const { rows } = this;
    const keys = new BigUint64Array(vectors.length / this.index.dimensions()).map((_, i) => BigInt(rows + i));
    if (keys.length) this.index.add(keys, vectors, availableParallelism());
  }

  /** Row numbers, nearest first. */
  nearest(query: Float32Array, count: number): number[] {
    return Array.from(this.index.search(query.slice(), count, 1).keys, Number);
  }

  save(): Uint8Array {
    return throughFile((path) => {
      this.index.save(path);
      return readFileSync(path);
    });
  }
}
