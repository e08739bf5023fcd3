import { Graph, type HostTensor } from '@tandem/compute';
import type { Precision } from '@tandem/contracts';
import { type Operations, POSITION_TABLE, transformer, TYPE_TABLE } from '../architecture';
import type { Checkpoint } from '../checkpoint/checkpoint';

/** Without VNNI, x86 sums pairs of 8-bit products in 16 bits. Weights beyond this would saturate the sum. */
const INT8_LIMIT = 64;

/** Transposes an [out, in] matrix into int8, with a scale for each output. */
function quantise({ shape: [outputs, inputs], data }: HostTensor): { values: Int8Array; scales: Float32Array } {
  const values = new Int8Array(data.length);
  const scales = new Float32Array(outputs);
  for (let o = 0; o < outputs; o++) {
    let largest = 1e-12;
    for (let i = 0; i < inputs; i++) largest = Math.max(largest, Math.abs(data[o * inputs + i]));
    scales[o] = largest / INT8_LIMIT;
    for (let i = 0; i < inputs; i++) values[i * outputs + o] = Math.round(data[o * inputs + i] / scales[o]);
  }
  return { values, scales };
}

/**
 * The encoder as a graph of fused operators for one sequence of any length: `tokens` holds the rows of the token
 * table, `positions` counts up, and `vector` is the pooled result at length 1. Sequences are never batched, so
 * nothing is padded, and an int8 vector cannot depend on the texts beside it.
 */
export function servingGraph({ config, weights }: Checkpoint, precision: Precision): Uint8Array {
  const graph = new Graph();
  const weight = (name: string): string => graph.constant(weights[name].data, weights[name].shape);
  const ops: Operations<string> = {
    tokens: () => graph.input('tokens', 'float32', [1, 'length', config.width]),
    positions: () => {
      const rows = graph.node('Gather', [weight(POSITION_TABLE), graph.input('positions', 'int32', [1, 'length'])]);
      return graph.node('Add', [rows, graph.constant(weights[TYPE_TABLE].data.subarray(0, config.width))]);
    },
    linear: (x, name) => {
      const matrix = weights[`${name}.weight`];
      if (precision === 'fp32') {
        const product = graph.node('MatMul', [x, graph.node('Transpose', [weight(`${name}.weight`)])]);
        return graph.node('Add', [product, weight(`${name}.bias`)]);
      }
      const { values, scales } = quantise(matrix);
      const quantised = [graph.constant(values, matrix.shape.toReversed()), graph.constant(scales)];
      return graph.node('com.microsoft.DynamicQuantizeMatMul', [x, ...quantised, '', weight(`${name}.bias`)]);
    },
    gelu: (x) => graph.node('com.microsoft.Gelu', [x]),
    attention: (query, key, value) =>
      graph.node('com.microsoft.MultiHeadAttention', [query, key, value], { num_heads: config.heads }),
    normalise: (x, residual, name) => {
      const inputs = [x, residual, weight(`${name}.weight`), weight(`${name}.bias`)];
      return graph.node('com.microsoft.SkipLayerNormalization', inputs, { epsilon: { float: config.epsilon } });
    },
    dropout: (x) => x,
  };
  const hidden = transformer(ops, config);
  const pooled =
    config.pooling === 'mean'
      ? graph.node('ReduceMean', [hidden, graph.integers([1])], { keepdims: 0 })
      : graph.node('Gather', [hidden, graph.constant(Int32Array.of(0), [])], { axis: 1 });
  graph.output('vector', graph.node('LpNormalization', [pooled]), [1, config.width]);
  return graph.encode();
}
