import { availableParallelism } from 'node:os';
import { Graph, openSession } from '@tandem/compute/serving';
import ort from 'onnxruntime-node';
import { figure, percentile, printRow, timed } from '../measure';

const [ROWS, INNER, COLUMNS] = [1024, 384, 1536];

/** What all cores make of one of the encoder's own matrix products: the most that embedding or training could reach. */
export async function limits(): Promise<void> {
  for (const type of ['float32', 'uint8'] as const) {
    const graph = new Graph();
    const weights = new (type === 'uint8' ? Int8Array : Float32Array)(INNER * COLUMNS).fill(1);
    const inputs = [graph.input('x', type, [ROWS, INNER]), graph.constant(weights, [INNER, COLUMNS])];
    const product =
      type === 'uint8' ? graph.toFloat(graph.node('MatMulInteger', inputs)) : graph.node('MatMul', inputs);
    graph.output('y', graph.node('ReduceMax', [product]), [1, 1]);
    const session = await openSession(graph.encode(), { intraOpNumThreads: availableParallelism() });
    const x = new ort.Tensor(new (type === 'uint8' ? Uint8Array : Float32Array)(ROWS * INNER).fill(1), [ROWS, INNER]);
    const times = [];
    for (let i = 0; i < 100; i++) times.push((await timed(() => session.run({ x })))[0]);
    await session.release();
    printRow(
      `The machine's limit, ${type}`,
      '',
      figure((2 * ROWS * INNER * COLUMNS) / percentile(times) / 1e6, 'G operations/s'),
    );
  }
}
