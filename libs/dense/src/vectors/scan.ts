import { Graph, onnxRuntime, openSession } from '@tandem/compute/serving';
import type * as ort from 'onnxruntime-node';
import { BLOCK_ROWS, type Matrix } from './matrix';

/** The query has seven bits around this middle. Without VNNI, x86 would saturate on eight. */
const QUERY_MIDDLE = 64;
const ROW_LIMIT = 127;
/** How far an estimate may be off, in standard deviations of its rounding errors. */
const DEVIATIONS = 4;

/** `cosines[i]` is within `error` of that of row `first + i`. */
export interface Estimates {
  first: number;
  cosines: Float32Array;
  error: number;
}

let session: Promise<ort.InferenceSession> | undefined;

function openScan(): Promise<ort.InferenceSession> {
  const graph = new Graph();
  const byRow = ['blocks', 1, BLOCK_ROWS];
  const query = graph.input('query', 'uint8', [1, 'width']);
  const products = graph.node('MatMulInteger', [query, graph.input('codes', 'int8', ['blocks', 'width', BLOCK_ROWS])]);
  const centred = graph.node('Sub', [graph.toFloat(products), graph.input('offsets', 'float32', byRow)]);
  const scaled = graph.node('Mul', [centred, graph.input('steps', 'float32', byRow)]);
  graph.output('cosines', graph.node('Mul', [scaled, graph.input('step', 'float32', [])]), byRow);
  return openSession(graph.encode(), { intraOpNumThreads: 1, graphOptimizationLevel: 'basic' });
}

/** The value of one integer step, if the largest of the values is to be `limit`. */
function stepOf(values: Float32Array, limit: number): number {
  let largest = 1e-12;
  for (let i = 0; i < values.length; i++) largest = Math.max(largest, Math.abs(values[i]));
  return largest / limit;
}

/**
 * Estimates a query's cosine with every row, from an int8 copy that is a quarter as much to read. Each block of the copy
 * is transposed, which is the layout of ONNX Runtime's fastest kernel. Rows are copied when they are first scanned.
 */
export class Scanner {
  private codes = new Int8Array();
  private steps = new Float32Array();
  private offsets = new Float32Array();
  /** By block, how many of its rows have been copied. */
  private readonly copied: number[] = [];
  private largestStep = 0;

  constructor(private readonly matrix: Matrix) {}

  /** Covers at least the rows from `from` on. */
  async estimate(vector: Float32Array, from = 0): Promise<Estimates> {
    const { rows, width } = this.matrix;
    if (from >= rows) return { first: from, cosines: new Float32Array(), error: 0 };
    const [start, end] = [Math.floor(from / BLOCK_ROWS), Math.ceil(rows / BLOCK_ROWS)];
    for (let block = start; block < end; block++) this.copy(block);
    const step = stepOf(vector, QUERY_MIDDLE - 1);
    const query = new Uint8Array(width);
    for (let i = 0; i < width; i++) query[i] = vector[i] / step + QUERY_MIDDLE + 0.5;
    const [first, last, blocks] = [start * BLOCK_ROWS, end * BLOCK_ROWS, end - start];
    const { Tensor } = onnxRuntime();
    const feeds = {
      query: new Tensor(query, [1, width]),
      step: new Tensor(Float32Array.of(step), []),
      codes: new Tensor(this.codes.subarray(first * width, last * width), [blocks, width, BLOCK_ROWS]),
      steps: new Tensor(this.steps.subarray(first, last), [blocks, 1, BLOCK_ROWS]),
      offsets: new Tensor(this.offsets.subarray(first, last), [blocks, 1, BLOCK_ROWS]),
    };
    const { cosines } = await (await (session ??= openScan())).run(feeds);
    const error = (DEVIATIONS * Math.hypot(step, this.largestStep)) / Math.sqrt(12);
    return { first, cosines: (cosines.data as Float32Array).subarray(0, rows - first), error };
  }

  private copy(block: number): void {
    const { rows, width, blocks } = this.matrix;
    const filled = Math.min(BLOCK_ROWS, rows - block * BLOCK_ROWS);
    if (this.steps.length < rows) this.grow(Math.ceil(blocks.length * 1.25) * BLOCK_ROWS);
    const { codes } = this;
    for (let row = this.copied[block] ?? 0; row < filled; row++) {
      const values = blocks[block].subarray(row * width, (row + 1) * width);
      const step = stepOf(values, ROW_LIMIT);
      let total = 0;
      for (let i = 0, at = block * BLOCK_ROWS * width + row; i < width; i++, at += BLOCK_ROWS)
        total += codes[at] = Math.floor(values[i] / step + 0.5);
      this.steps[block * BLOCK_ROWS + row] = step;
      this.offsets[block * BLOCK_ROWS + row] = QUERY_MIDDLE * total;
      this.largestStep = Math.max(this.largestStep, step);
    }
    this.copied[block] = filled;
  }

  private grow(rows: number): void {
    const { codes, steps, offsets } = this;
    (this.codes = new Int8Array(rows * this.matrix.width)).set(codes);
    (this.steps = new Float32Array(rows)).set(steps);
    (this.offsets = new Float32Array(rows)).set(offsets);
  }
}
