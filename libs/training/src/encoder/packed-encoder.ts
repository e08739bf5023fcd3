import { linear, type Named } from '@tandem/compute';
import {
  type EncoderConfig,
  type Operations,
  POSITION_TABLE,
  TOKEN_TABLE,
  transformer,
  TYPE_TABLE,
} from '@tandem/dense';
import * as tf from '@tensorflow/tfjs';
import { dropper } from './dropout';
import { attention, gelu, layerNorm } from './layers';

/** Added to a score, this makes its softmax exactly 0. */
export const MASKED = -1e4;

/** The encoder in TensorFlow.js, over the inputs of a `Pass`. Returns each slot's pooled vector. */
export function encodePass(config: EncoderConfig, weights: Named<tf.Tensor>, inputs: Named<tf.Tensor>): tf.Tensor {
  const { heads, width, epsilon } = config;
  const [rows, length] = inputs.segments.shape;
  const segments = (...shape: number[]): tf.Tensor => tf.reshape(inputs.segments, shape);
  const blockDiagonal = tf.mul(tf.abs(tf.sub(segments(rows, length, 1), segments(rows, 1, length))), MASKED);
  const byHead = (x: tf.Tensor): tf.Tensor =>
    tf.reshape(tf.transpose(tf.reshape(x, [rows * length, heads, -1]), [1, 0, 2]), [heads, rows, length, -1]);
  const byToken = (x: tf.Tensor): tf.Tensor =>
    tf.reshape(tf.transpose(tf.reshape(x, [heads, rows * length, -1]), [1, 0, 2]), [rows * length, width]);
  const dropAttention = dropper(inputs, 'attention');

  const ops: Operations<tf.Tensor> = {
    tokens: () => tf.gather(weights[TOKEN_TABLE], inputs.tokens),
    positions: () =>
      tf.add(
        tf.gather(weights[POSITION_TABLE], inputs.positions),
        tf.gather(weights[TYPE_TABLE], tf.zeros([1], 'int32')),
      ),
    linear: (x, name) => linear(x, weights[`${name}.weight`], weights[`${name}.bias`]),
    gelu,
    attention: (query, key, value) =>
      byToken(
        attention({
          query: byHead(tf.mul(query, Math.sqrt(heads / width))),
          key: byHead(key),
          value: byHead(value),
          bias: blockDiagonal,
          drop: dropAttention,
        }),
      ),
    normalise: (x, residual, name) =>
      layerNorm(tf.add(x, residual), weights[`${name}.weight`], weights[`${name}.bias`], epsilon),
    dropout: dropper(inputs, 'hidden'),
  };
  // Slots by tokens: 1 where the token is the slot's, and otherwise 0.
  const belongs = tf.relu(tf.sub(1, tf.abs(tf.sub(inputs.slots, segments(1, rows * length)))));
  return tf.matMul(tf.mul(belongs, inputs.pooling), transformer(ops, config));
}
