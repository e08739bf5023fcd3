import * as tf from '@tensorflow/tfjs';

const CROSS_ENTROPY_SHARE = 0.62;

/**
 * QDAP's loss for each row: `0.62 * CE + 0.38 * W`, where `CE = -sum y^2 ln p`, and `W`, the Wasserstein distance,
 * is `sum |cumsum(p) - cumsum(y)|`.
 */
export function qdapLoss(logits: tf.Tensor, targets: tf.Tensor): tf.Tensor {
  const bins = targets.shape[1]!;
  const upper = Float32Array.from({ length: bins * bins }, (_, i) => Number(Math.floor(i / bins) <= i % bins));
  const crossEntropy = tf.neg(tf.sum(tf.mul(tf.square(targets), tf.logSoftmax(logits)), 1));
  const cumulativeGap = tf.matMul(tf.sub(tf.softmax(logits), targets), tf.tensor(upper, [bins, bins]));
  const wasserstein = tf.sum(tf.abs(cumulativeGap), 1);
  return tf.add(tf.mul(crossEntropy, CROSS_ENTROPY_SHARE), tf.mul(wasserstein, 1 - CROSS_ENTROPY_SHARE));
}
