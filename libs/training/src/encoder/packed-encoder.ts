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

/** Added to a score, this makes its softmax exactly 0. */
export const MASKED = -1e4;

/** The encoder in TensorFlow.js, over the inputs of a `Pass`. Returns each slot's pooled vector. */
export function encodePass(config: EncoderConfig, weights: Named<tf.Tensor>, inputs: Named<tf.Tensor>): tf.Tensor {
  const { heads, width, epsilon } = config;
  const [rows, length] = inputs.segments.shape;
  const gap = tf.sub(
    tf.reshape(inputs.segments, [rows, 1, length, 1]),
    tf.reshape(inputs.segments, [rows, 1, 1, length]),
  );
  const blockDiagonal = tf.mul(tf.abs(gap), MASKED);
  const byHead = (x: tf.Tensor): tf.Tensor => tf.transpose(tf.reshape(x, [rows, length, heads, -1]), [0, 2, 1, 3]);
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
    attention: (query, key, value) => {
      const scores = tf.matMul(byHead(tf.mul(query, Math.sqrt(heads / width))), byHead(key), false, true);
      const shares = dropAttention(tf.softmax(tf.add(scores, blockDiagonal)));
      return tf.reshape(tf.transpose(tf.matMul(shares, byHead(value)), [0, 2, 1, 3]), [rows * length, width]);
    },
    normalise: (x, residual, name) => {
      const total = tf.add(x, residual);
      const centred = tf.sub(total, tf.mean(total, -1, true));
      const scale = tf.div(1, tf.sqrt(tf.add(tf.mean(tf.square(centred), -1, true), epsilon)));
      return tf.add(tf.mul(tf.mul(centred, scale), weights[`${name}.weight`]), weights[`${name}.bias`]);
    },
    dropout: dropper(inputs, 'hidden'),
  };
  return tf.matMul(inputs.pooling, transformer(ops, config));
}

function gelu(x: tf.Tensor): tf.Tensor {
  return tf.mul(tf.mul(x, tf.add(tf.erf(tf.mul(x, Math.SQRT1_2)), 1)), 0.5);
}
