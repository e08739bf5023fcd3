import type { HostTensor, Named, Random } from '@tandem/compute';
import type { EncoderConfig } from '@tandem/dense';
import * as tf from '@tensorflow/tfjs';
import type { Pass } from './packing';

/**
 * Dropout by table: each row of activations is multiplied by one of many masks drawn beforehand. A pass draws a number
 * for each token, and one for each place that drops (and each head there). Their sum picks the mask. The draws are
 * inputs, so gradient caching can replay them exactly, and no device needs a random generator.
 */
const MASKS = 4096;

type Kind = 'hidden' | 'attention';

export function dropoutMasks(rate: number, widths: Record<Kind, number>, random: Random): Named<HostTensor> {
  const table = (width: number): HostTensor => ({
    shape: [MASKS, width],
    data: new Float32Array(MASKS * width).map(() => (random() < rate ? 0 : 1 / (1 - rate))),
  });
  return { 'masks/hidden': table(widths.hidden), 'masks/attention': table(widths.attention) };
}

export function dropoutDraws(pass: Pass, { layers, heads }: EncoderConfig, random: Random): Named<HostTensor> {
  const draw = (rows: number, columns: number): HostTensor => ({
    shape: [rows, columns],
    data: new Int32Array(rows * columns).map(() => (random() * MASKS) / 2),
  });
  return {
    'draws/tokens': draw(1, pass.tokens.data.length),
    'draws/hidden': draw(1 + 2 * layers, 1),
    'draws/attention': draw(layers, heads),
  };
}

/** Each call is the next place that drops. Without masks among the inputs, nothing is dropped. */
export function dropper(inputs: Named<tf.Tensor>, kind: Kind): (x: tf.Tensor) => tf.Tensor {
  const masks = inputs[`masks/${kind}`];
  let place = 0;
  return (x) => {
    if (!masks) return x;
    const byHead = tf.reshape(tf.gather(inputs[`draws/${kind}`], tf.tensor1d([place++], 'int32')), [-1, 1]);
    const chosen = tf.reshape(tf.add(byHead, inputs['draws/tokens']), [-1]);
    return tf.mul(x, tf.reshape(tf.gather(masks, chosen), x.shape));
  };
}
