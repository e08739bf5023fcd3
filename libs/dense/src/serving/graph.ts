import { Graph, type HostTensor } from '@tandem/compute/serving';
import type { Precision } from '@tandem/contracts';
import { type Operations, POSITION_TABLE, transformer, TYPE_TABLE } from '../architecture';
import type { Checkpoint } from '../checkpoint/checkpoint';
import { unsupported } from '../checkpoint/config';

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
 * The encoder's operations as fused operators, for one sequence of any length. Its inputs are `tokens`, which holds rows
 * of the token table, `positions` and `types`. Sequences are never batched, so nothing is padded, and an int8 result
 * cannot depend on the texts beside it.
 */
function fusedOperations(graph: Graph, { config, weights }: Checkpoint, precision: Precision): Operations<string> {
  const weight = (name: string): string => graph.constant(weights[name].data, weights[name].shape);
  const lookUp = (table: string, input: string): string =>
    graph.node('Gather', [weight(table), graph.input(input, 'int32', [1, 'length'])]);
  return {
    tokens: () => graph.input('tokens', 'float32', [1, 'length', config.width]),
    positions: () => graph.node('Add', [lookUp(POSITION_TABLE, 'positions'), lookUp(TYPE_TABLE, 'types')]),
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
    // The fused SkipLayerNormalization is four times slower than these two.
    normalise: (x, residual, name) => {
      const inputs = [graph.node('Add', [x, residual]), weight(`${name}.weight`), weight(`${name}.bias`)];
      return graph.node('LayerNormalization', inputs, { epsilon: { float: config.epsilon } });
    },
    dropout: (x) => x,
  };
}

function firstToken(graph: Graph, hidden: string): string {
  return graph.node('Gather', [hidden, graph.constant(Int32Array.of(0), [])], { axis: 1 });
}

/** The result is the pooled vector, at length 1. */
export function embeddingGraph(checkpoint: Checkpoint, precision: Precision): Uint8Array {
  const { config } = checkpoint;
  const graph = new Graph();
  const hidden = transformer(fusedOperations(graph, checkpoint, precision), config);
  const pooled =
    config.pooling === 'mean'
      ? graph.node('ReduceMean', [hidden, graph.integers([1])], { keepdims: 0 })
      : firstToken(graph, hidden);
  graph.output('result', graph.node('LpNormalization', [pooled]), [1, config.width]);
  return graph.encode();
}

/** The result is a cross-encoder's logit. BERT and XLM-RoBERTa have the same classifier, under different names. */
export function rankingGraph(checkpoint: Checkpoint, precision: Precision): Uint8Array {
  const { config, weights } = checkpoint;
  const [inner, outer] = weights['classifier.weight']
    ? ['pooler.dense', 'classifier']
    : ['classifier.dense', 'classifier.out_proj'];
  if (!weights[`${inner}.weight`] || weights[`${outer}.weight`]?.shape[0] !== 1) {
    throw unsupported('it is not a cross-encoder with one output.');
  }
  const graph = new Graph();
  const hidden = transformer(fusedOperations(graph, checkpoint, precision), config);
  const head = fusedOperations(graph, checkpoint, 'fp32');
  graph.output(
    'result',
    head.linear(graph.node('Tanh', [head.linear(firstToken(graph, hidden), inner)]), outer),
    [1, 1],
  );
  return graph.encode();
}
