import { Graph, openSession } from '@tandem/compute';
import { inGroupsOf, type Scored, TopK } from '@tandem/contracts';
import ort from 'onnxruntime-node';
import type { VectorSegment } from './vector-segment';

/** One text: the rows of its chunks, once they are embedded, and the documents that have it. */
interface Entry {
  firstRow: number;
  rows: number;
  ids: Set<string>;
}

const QUERIES_PER_SCAN = 32;

let scanner: Promise<ort.InferenceSession> | undefined;

function openScanner(): Promise<ort.InferenceSession> {
  const graph = new Graph();
  const queries = graph.input('queries', 'float32', ['queries', 'width']);
  const vectors = graph.input('vectors', 'float32', ['rows', 'width']);
  graph.output('scores', graph.node('Gemm', [queries, vectors], { transB: 1 }), ['queries', 'rows']);
  return openSession(graph.encode(), { intraOpNumThreads: 1 });
}

/**
 * Exact cosine search. A document scores as its best chunk. Documents and vectors meet through the key of their
 * text, and may arrive in either order.
 */
export class VectorIndex {
  private matrix = new Float32Array(0);
  private readonly entryOfRow: Entry[] = [];
  private readonly byKey = new Map<string, Entry>();
  private readonly byId = new Map<string, Entry>();

  constructor(private readonly width: number) {}

  addVectors({ keys, counts, vectors }: VectorSegment): void {
    const { width, entryOfRow } = this;
    const needed = entryOfRow.length * width + vectors.length;
    if (needed > this.matrix.length) {
      const grown = new Float32Array(Math.ceil(needed * 1.5));
      grown.set(this.matrix);
      this.matrix = grown;
    }
    let offset = 0;
    for (const [i, key] of keys.entries()) {
      const chunks = vectors.subarray(offset, (offset += counts[i] * width));
      const entry = this.entry(key);
      if (entry.rows) continue;
      entry.firstRow = entryOfRow.length;
      entry.rows = counts[i];
      this.matrix.set(chunks, entry.firstRow * width);
      for (let row = 0; row < entry.rows; row++) entryOfRow.push(entry);
    }
  }

  set(id: string, key: string): void {
    this.delete(id);
    const entry = this.entry(key);
    entry.ids.add(id);
    this.byId.set(id, entry);
  }

  delete(id: string): void {
    this.byId.get(id)?.ids.delete(id);
    this.byId.delete(id);
  }

  async topK(queries: readonly Float32Array[], k: number): Promise<Scored[][]> {
    const { width } = this;
    const rows = this.entryOfRow.length;
    if (rows === 0) return queries.map(() => []);
    const session = await (scanner ??= openScanner());
    const vectors = new ort.Tensor(this.matrix.subarray(0, rows * width), [rows, width]);
    const results: Scored[][] = [];
    for (const group of inGroupsOf(QUERIES_PER_SCAN, queries)) {
      const stacked = new Float32Array(group.length * width);
      group.forEach((query, i) => stacked.set(query, i * width));
      const { scores } = await session.run({ queries: new ort.Tensor(stacked, [group.length, width]), vectors });
      for (const [i, query] of group.entries()) {
        results.push(this.best(query, (scores.data as Float32Array).subarray(i * rows, (i + 1) * rows), k));
      }
    }
    return results;
  }

  /** The scan's rounding depends on the batch and the row order, so it only nominates: `score` has the last word. */
  private best(query: Float32Array, scanned: Float32Array, k: number): Scored[] {
    const top = new TopK(k);
    for (let row = 0; row < scanned.length; row++) {
      if (scanned[row] < top.floor) continue;
      const { firstRow, rows, ids } = this.entryOfRow[row];
      let score = scanned[row];
      for (; row + 1 < firstRow + rows; row++) score = Math.max(score, scanned[row + 1]);
      for (const id of ids) top.offer(id, score);
    }
    const exact = new TopK(k);
    for (const { id } of top.ranked()) exact.offer(id, this.score(query, id)!);
    return exact.ranked();
  }

  /** Undefined for a document that has no vector: it is empty, or not embedded yet. */
  score(query: Float32Array, id: string): number | undefined {
    const cosines = this.chunkScores(query, id);
    return cosines.length ? cosines.reduce((a, b) => Math.max(a, b)) : undefined;
  }

  chunkScores(query: Float32Array, id: string): number[] {
    const { matrix, width } = this;
    const { firstRow = 0, rows = 0 } = this.byId.get(id) ?? {};
    const cosines: number[] = [];
    for (let start = firstRow * width; cosines.length < rows; start += width) {
      let dot = 0;
      for (let i = 0; i < width; i++) dot += query[i] * matrix[start + i];
      cosines.push(dot);
    }
    return cosines;
  }

  private entry(key: string): Entry {
    if (!this.byKey.has(key)) this.byKey.set(key, { firstRow: 0, rows: 0, ids: new Set() });
    return this.byKey.get(key)!;
  }
}
