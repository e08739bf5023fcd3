import * as tf from '@tensorflow/tfjs';
import { infoNce } from './infonce';

/** The mean of InfoNCE over rows and over columns, so that each positive must also pick its query. LeSeR trains so. */
export function symmetric(logits: tf.Tensor, targets: tf.Tensor): tf.Tensor {
  return tf.mul(tf.add(infoNce(logits, targets), infoNce(tf.transpose(logits), tf.transpose(targets))), 0.5);
}
