import { Graph, openSession } from '@tandem/compute';
import ort from 'onnxruntime-node';

let scanner: Promise<ort.InferenceSession> | undefined;

function openScanner(): Promise<ort.InferenceSession> {
  const graph = new Graph();
  const queries = graph.input('queries', 'float32', ['queries', 'width']);
  const vectors = graph.input('vectors', 'float32', ['rows', 'width']);
  graph.output('scores', graph.node('Gemm', [queries, vectors], { transB: 1 }), ['queries', 'rows']);
  return openSession(graph.encode(), { intraOpNumThreads: 1 });
}

/** Each query's dot product with each row, as one matrix product. Its rounding depends on the batch. */
export async function scan(queries: readonly Float32Array[], matrix: Float32Array): Promise<Float32Array[]> {
  const width = queries[0].length;
  const rows = matrix.length / width;
  if (rows === 0) return queries.map(() => new Float32Array());
  const stacked = new Float32Array(queries.length * width);
  queries.forEach((query, i) => stacked.set(query, i * width));
  const feeds = {
    queries: new ort.Tensor(stacked, [queries.length, width]),
    vectors: new ort.Tensor(matrix, [rows, width]),
  };
  const scores = (await (await (scanner ??= openScanner())).run(feeds)).scores.data as Float32Array;
  return queries.map((_, i) => scores.subarray(i * rows, (i + 1) * rows));
}
