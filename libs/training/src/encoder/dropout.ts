import type { HostTensor, Named, Random } from '@tandem/compute';
import type { EncoderConfig } from '@tandem/dense';
import * as tf from '@tensorflow/tfjs';
import type { Pass } from './packing';

/**
 * Dropout by table: each row of activations is multiplied by one of many masks drawn beforehand. A pass's choices are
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

export function dropoutChoices(pass: Pass, { layers, heads }: EncoderConfig, random: Random): Named<HostTensor> {
  const choose = (sites: number, rows: number): HostTensor => ({
    shape: [sites, rows],
    data: new Int32Array(sites * rows).map(() => random() * MASKS),
  });
  const tokens = pass.tokens.data.length;
  return { 'choices/hidden': choose(1 + 2 * layers, tokens), 'choices/attention': choose(layers, heads * tokens) };
}

/** Each call drops with the next site's choices. Without masks among the inputs, nothing is dropped. */
export function dropper(inputs: Named<tf.Tensor>, kind: Kind): (x: tf.Tensor) => tf.Tensor {
  const masks = inputs[`masks/${kind}`];
  let site = 0;
  return (x) => {
    if (!masks) return x;
    const choices = tf.gather(inputs[`choices/${kind}`], tf.tensor1d([site++], 'int32'));
    return tf.mul(x, tf.reshape(tf.gather(masks, tf.reshape(choices, [-1])), x.shape));
  };
}
