import { dot, inGroupsOf, type Scored, type Span, TopK } from '@tandem/contracts';
import type { Aggregator } from './aggregation';
import type { NeighbourGraph } from './graph';
import { scan } from './scan';
import type { VectorSegment } from './vector-segment';

/** One text: the rows of its chunks, once they are embedded, and the documents that have it. */
interface Text {
  firstRow: number;
  rows: number;
  ids: string[];
}

interface Entry {
  id: string;
  /** By slot: the whole text, then each field. */
  texts: (Text | undefined)[];
}

export interface DenseQuery {
  vector: Float32Array;
  aggregate: Aggregator;
}

const QUERIES_PER_SCAN = 32;
/** A filter that passes less than this share of the documents is searched exactly, one document at a time. */
const TIGHT_FILTER_SHARE = 0.1;
/** How many rows the graph is asked for, for each hit, in each try. */
const OVERSAMPLING = [3, 12];

function bestChunk(text: Text | undefined, cosineAt: (row: number) => number): number {
  if (!text?.rows) return NaN;
  let best = -Infinity;
  for (let row = text.firstRow; row < text.firstRow + text.rows; row++) best = Math.max(best, cosineAt(row));
  return best;
}

function topOf(
  entries: Iterable<Entry>,
  { aggregate }: DenseQuery,
  k: number,
  cosineAt: (row: number) => number,
): Scored[] {
  const top = new TopK(k);
  let entry: Entry;
  const cosineOf = (slot: number): number => bestChunk(entry.texts[slot], cosineAt);
  for (entry of entries) {
    const score = aggregate.score(cosineOf);
    if (score >= top.floor) top.offer(entry.id, score);
  }
  return top.ranked();
}

/**
 * Cosine search over documents' texts. A text scores as its best chunk. Documents and vectors meet through the key of
 * their text, and may arrive in either order.
 */
export class VectorIndex {
  /** With this, large searches are approximate. Rows that were added after it was built are scanned. */
  graph?: NeighbourGraph;
  private matrix = new Float32Array(0);
  private readonly spans: number[] = [];
  private readonly textOfRow: Text[] = [];
  private readonly texts = new Map<string, Text>();
  private readonly entries = new Map<string, Entry>();

  constructor(readonly width: number) {}

  addVectors({ keys, counts, spans, vectors }: VectorSegment): void {
    const used = this.textOfRow.length * this.width;
    if (used + vectors.length > this.matrix.length) {
      const grown = new Float32Array(Math.ceil((used + vectors.length) * 1.5));
      grown.set(this.matrix);
      this.matrix = grown;
    }
    this.matrix.set(vectors, used);
    for (const offset of spans) this.spans.push(offset);
    for (const [i, key] of keys.entries()) {
      const text = Object.assign(this.text(key), { firstRow: this.textOfRow.length, rows: counts[i] });
      for (let row = 0; row < text.rows; row++) this.textOfRow.push(text);
    }
  }

  /** `keys` are by slot. Empty text has an empty key. */
  set(id: string, keys: readonly string[]): void {
    this.delete(id);
    const texts = keys.map((key) => (key ? this.text(key) : undefined));
    for (const text of new Set(texts)) text?.ids.push(id);
    this.entries.set(id, { id, texts });
  }

  delete(id: string): void {
    for (const text of new Set(this.entries.get(id)?.texts)) text?.ids.splice(text.ids.indexOf(id), 1);
    this.entries.delete(id);
  }

  async topK(queries: readonly DenseQuery[], k: number, accepts?: (id: string) => boolean): Promise<Scored[][]> {
    const accepted = accepts && [...this.entries.values()].filter(({ id }) => accepts(id));
    if (accepted && accepted.length < this.entries.size * TIGHT_FILTER_SHARE)
      return queries.map((query) => this.exactTop(accepted, query, k));
    const results: Scored[][] = [];
    for (const group of inGroupsOf(QUERIES_PER_SCAN, queries)) {
      const graph = group[0].aggregate.bestOf && this.graph;
      const tails =
        graph &&
        (await scan(
          group.map(({ vector }) => vector),
          this.rowsFrom(graph.rows),
        ));
      const found = group.map((query, i) => tails && this.approximateTop(graph, tails[i], query, k, accepts));
      const unsettled = group.filter((_, i) => !found[i]);
      const scans = unsettled.length
        ? await scan(
            unsettled.map(({ vector }) => vector),
            this.rowsFrom(0),
          )
        : [];
      for (const [i, query] of group.entries()) {
        const scanned = scans[unsettled.indexOf(query)];
        // The scan only nominates, so that a score never depends on the queries beside it.
        const nominated = found[i] ?? topOf(accepted ?? this.entries.values(), query, k, (row) => scanned[row]);
        results.push(
          found[i] ??
            this.exactTop(
              nominated.flatMap(({ id }) => this.entries.get(id) ?? []),
              query,
              k,
            ),
        );
      }
    }
    return results;
  }

  /** A document that has no vector, being empty or not embedded yet, is left out. */
  scores({ vector, aggregate }: DenseQuery, ids: readonly string[]): Scored[] {
    return ids
      .map((id) => ({ id, score: aggregate.score((slot) => this.cosine(vector, id, slot)) }))
      .filter(({ score }) => !Number.isNaN(score));
  }

  /** NaN where the text has no vector. */
  cosine(vector: Float32Array, id: string, slot: number): number {
    return bestChunk(this.entries.get(id)?.texts[slot], (row) => dot(vector, this.matrix, row * this.width));
  }

  /** The chunks of a document's whole text, if it has at least `least`. */
  chunks(vector: Float32Array, id: string, least = 1): (Span & { cosine: number })[] {
    const { firstRow = 0, rows = 0 } = this.entries.get(id)?.texts[0] ?? {};
    if (rows < least) return [];
    return Array.from({ length: rows }, (_, i) => {
      const row = firstRow + i;
      return {
        start: this.spans[2 * row],
        end: this.spans[2 * row + 1],
        cosine: dot(vector, this.matrix, row * this.width),
      };
    });
  }

  private exactTop(entries: Iterable<Entry>, query: DenseQuery, k: number): Scored[] {
    return topOf(entries, query, k, (row) => dot(query.vector, this.matrix, row * this.width));
  }

  /**
   * A document that owns none of the nearest rows scores under the farthest of them. So once `k` documents score above
   * that, they are the best. Undefined if that cannot be shown with a reasonable number of rows.
   */
  private approximateTop(
    graph: NeighbourGraph,
    tail: Float32Array,
    query: DenseQuery,
    k: number,
    accepts?: (id: string) => boolean,
  ): Scored[] | undefined {
    for (const factor of OVERSAMPLING) {
      const rows = graph.nearest(query.vector, factor * Math.max(k, 32));
      const farthest = dot(query.vector, this.matrix, rows.at(-1)! * this.width);
      const covered = graph.rows;
      tail.forEach((cosine, i) => cosine >= farthest && rows.push(covered + i));
      const owners = new Set<Entry>();
      for (const text of new Set(rows.map((row) => this.textOfRow[row]))) {
        for (const id of text.ids) {
          const entry = this.entries.get(id)!;
          if (query.aggregate.bestOf!.some((slot) => entry.texts[slot] === text) && (!accepts || accepts(id)))
            owners.add(entry);
        }
      }
      // A value that many documents share, such as a genre, can nominate more of them than a scan would cost.
      if (owners.size > 2 * rows.length) return undefined;
      const top = this.exactTop(owners, query, k);
      if (top.length === k && top[k - 1].score >= farthest) return top;
    }
    return undefined;
  }

  private rowsFrom(first: number): Float32Array {
    return this.matrix.subarray(first * this.width, this.textOfRow.length * this.width);
  }

  private text(key: string): Text {
    if (!this.texts.has(key)) this.texts.set(key, { firstRow: 0, rows: 0, ids: [] });
    return this.texts.get(key)!;
  }
}
