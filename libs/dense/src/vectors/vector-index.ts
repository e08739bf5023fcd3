import type { Scored, Span } from '@tandem/contracts';
import { KthBest, TopK } from '@tandem/lists';
import type { Aggregator } from './aggregation';
import type { NeighbourGraph } from './graph';
import { Matrix } from './matrix';
import { Scanner } from './scan';
import { TextTable } from './text-table';
import type { VectorSegment } from './vector-segment';

export interface DenseQuery {
  vector: Float32Array;
  aggregate: Aggregator;
}

/** The documents that pass a filter. */
export interface FilterMatches {
  has: Accepts;
  /** All of them, where they are so few that it is quickest to score each. */
  few?: string[];
}

type Accepts = (id: string) => boolean;

/** How many rows the graph is asked for, for each hit, in each try. */
const OVERSAMPLING = [1.5, 4, 16];

function nextFrom(values: Float32Array, at: number, floor: number): number {
  while (at < values.length && values[at] < floor) at++;
  return at;
}

/** Cosine search over documents' texts. A text scores as its best chunk. */
export class VectorIndex {
  /** With this, large searches are approximate. Rows that were added after it was built are scanned. */
  graph?: NeighbourGraph;
  private readonly matrix: Matrix;
  private readonly scanner: Scanner;
  private readonly table = new TextTable();
  private readonly spans: number[] = [];

  constructor(readonly width: number) {
    this.matrix = new Matrix(width);
    this.scanner = new Scanner(this.matrix);
  }

  addVectors({ keys, counts, spans, vectors }: VectorSegment): void {
    this.matrix.append(vectors);
    for (const offset of spans) this.spans.push(offset);
    keys.forEach((key, i) => this.table.addRows(key, counts[i]));
  }

  /** `keys` are by slot. Empty text has an empty key. */
  set(id: string, keys: readonly string[]): void {
    this.table.set(id, keys);
  }

  delete(id: string): void {
    this.table.delete(id);
  }

  /** The graph and the scan only nominate. Exact cosines decide. */
  async topK(queries: readonly DenseQuery[], k: number, passing?: FilterMatches): Promise<Scored[][]> {
    const accepts = passing?.has;
    const few = passing?.few?.flatMap((id) => this.table.entries.get(id) ?? []);
    const results: Scored[][] = [];
    for (const query of queries) {
      results.push(
        few
          ? this.exactTop(few, query, k)
          : ((await this.graphTop(query, k, accepts)) ?? (await this.scannedTop(query, k, accepts))),
      );
    }
    return results;
  }

  /** A document that has no vector, being empty or not embedded yet, is left out. */
  scores(query: DenseQuery, ids: readonly string[]): Scored[] {
    const scored: Scored[] = [];
    for (const id of ids) {
      const entry = this.table.entries.get(id);
      const score = entry === undefined ? NaN : this.score(entry, query);
      if (!Number.isNaN(score)) scored.push({ id, score });
    }
    return scored;
  }

  /** NaN where the text has no vector. */
  cosine(vector: Float32Array, id: string, slot: number): number {
    const text = this.textOf(id, slot);
    return this.table.rowCounts[text] ? this.bestChunk(text, vector) : NaN;
  }

  /** The chunks of a document's whole text, if it has at least `least`. */
  chunks(vector: Float32Array, id: string, least = 1): (Span & { cosine: number })[] {
    const text = this.textOf(id, 0);
    const length = this.table.rowCounts[text];
    if (length < least) return [];
    return Array.from({ length }, (_, i) => {
      const row = this.table.firstRows[text] + i;
      return { start: this.spans[2 * row], end: this.spans[2 * row + 1], cosine: this.matrix.dot(vector, row) };
    });
  }

  private textOf(id: string, slot: number): number {
    const entry = this.table.entries.get(id);
    return entry === undefined ? 0 : (this.table.texts[slot]?.[entry] ?? 0);
  }

  private bestChunk(text: number, vector: Float32Array, estimates?: Float32Array): number {
    let best = -Infinity;
    for (let row = this.table.firstRows[text], end = row + this.table.rowCounts[text]; row < end; row++) {
      const cosine = estimates && row < estimates.length ? estimates[row] : this.matrix.dot(vector, row);
      if (cosine > best) best = cosine;
    }
    return best;
  }

  /** NaN if none of the texts that count has a vector. */
  private score(
    entry: number,
    { vector, aggregate: { slots, weights } }: DenseQuery,
    estimates?: Float32Array,
  ): number {
    const { texts, rowCounts } = this.table;
    let score = weights ? 0 : -Infinity;
    let share = 0;
    for (let i = 0; i < slots.length && slots[i] < texts.length; i++) {
      const text = texts[slots[i]][entry];
      if (rowCounts[text] === 0) continue;
      const cosine = this.bestChunk(text, vector, estimates);
      if (weights) score += weights[i] * cosine;
      else if (cosine > score) score = cosine;
      share = weights ? share + weights[i] : 1;
    }
    return share ? score / share : NaN;
  }

  private passes(entry: number, accepts?: Accepts): boolean {
    const id = this.table.ids[entry];
    return id !== undefined && (!accepts || accepts(id));
  }

  private exactTop(entries: Iterable<number>, query: DenseQuery, k: number, accepts?: Accepts): Scored[] {
    const top = new TopK(k);
    for (const entry of entries) {
      const score = this.passes(entry, accepts) ? this.score(entry, query) : NaN;
      if (score >= top.floor) top.offer(this.table.ids[entry]!, score);
    }
    return top.ranked();
  }

  private async scannedTop(query: DenseQuery, k: number, accepts?: Accepts): Promise<Scored[]> {
    const { cosines, error } = await this.scanner.estimate(query.vector);
    return this.exactTop(this.nominees(query, cosines, k, 2 * error, accepts), query, k);
  }

  /** The entries whose estimated score is within `margin` of the `k`-th best. None scores above its best row. */
  private nominees(query: DenseQuery, estimates: Float32Array, k: number, margin: number, accepts?: Accepts): number[] {
    const [kth, entries, scores] = [new KthBest(k), [] as number[], [] as number[]];
    const seen = new Uint8Array(this.table.ids.length);
    for (let row = 0; (row = nextFrom(estimates, row, kth.value - margin)) < estimates.length; row++) {
      for (const entry of this.table.usersOf(row)) {
        if (seen[entry]) continue;
        seen[entry] = 1;
        const score = this.score(entry, query, estimates);
        if (!(score >= kth.value - margin && this.passes(entry, accepts))) continue;
        kth.offer(score);
        entries.push(entry);
        scores.push(score);
      }
    }
    return entries.filter((_, i) => scores[i] >= kth.value - margin);
  }

  /**
   * A document that owns none of the nearest rows scores under the farthest of them. So once `k` documents score above
   * that, they are the best. Undefined if that cannot be shown with a reasonable number of rows, or for a mean of fields.
   */
  private async graphTop(query: DenseQuery, k: number, accepts?: Accepts): Promise<Scored[] | undefined> {
    const { graph } = this;
    if (!graph || query.aggregate.weights) return undefined;
    const { first, cosines, error } = await this.scanner.estimate(query.vector, graph.rows);
    for (const factor of OVERSAMPLING) {
      const rows = graph.nearest(query.vector, Math.ceil(factor * Math.max(k, 32)));
      const farthest = this.matrix.dot(query.vector, rows.at(-1)!);
      for (let i = 0; i < cosines.length; i++) if (cosines[i] + error >= farthest) rows.push(first + i);
      const owners = this.table.owners(rows, query.aggregate.slots);
      // A value that many documents share, such as a genre, can nominate more of them than a scan would cost.
      if (owners.size > 2 * rows.length) return undefined;
      const top = this.exactTop(owners, query, k, accepts);
      if (top.length === k && top[k - 1].score >= farthest) return top;
    }
    return undefined;
  }
}
