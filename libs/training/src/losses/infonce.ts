import * as tf from '@tensorflow/tfjs';

/**
 * InfoNCE (van den Oord et al., 2018): each query should pick its positive from all the batch's documents.
 * `logits` is queries by documents. `targets` has the same shape, and holds 1/pairs at each pair.
 */
export function infoNce(logits: tf.Tensor, targets: tf.Tensor): tf.Tensor {
  return tf.neg(tf.sum(tf.mul(targets, tf.logSoftmax(logits))));
}
