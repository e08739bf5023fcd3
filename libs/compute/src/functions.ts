import * as tf from '@tensorflow/tfjs';
import type { Named } from './device';

/** The value of `loss` and its gradient for each weight. */
export function differentiate(
  weights: Named<tf.Tensor>,
  loss: (weights: Named<tf.Tensor>) => tf.Tensor,
): { value: tf.Tensor; gradients: Named<tf.Tensor> } {
  const names = Object.keys(weights);
  const byName = (tensors: tf.Tensor[]): Named<tf.Tensor> =>
    Object.fromEntries(names.map((name, i) => [name, tensors[i]]));
  const { value, grads } = tf.valueAndGrads((...tensors) => loss(byName(tensors)))(Object.values(weights));
  return { value, gradients: byName(grads) };
}

/** `x W^T + b`, with `W` laid out as in PyTorch. */
export function linear(x: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor): tf.Tensor {
  return tf.add(tf.matMul(x, weight, false, true), bias);
}

/** Scales each row to length 1. A row of zeros stays as it is. */
export function unitRows(x: tf.Tensor): tf.Tensor {
  return tf.div(x, tf.sqrt(tf.add(tf.sum(tf.square(x), -1, true), 1e-12)));
}
