import * as tf from '@tensorflow/tfjs';
import type { Computation, Device, DeviceTensor, HostTensor, Named, Program } from './device';
import { disposeAll, mapNamed, prefixed, scalar, unprefixed, zeros } from './device';
import { upload } from './transfer';

export interface AdamWOptions {
  /** Applies to matrices only, not to biases and gains. */
  weightDecay: number;
  /** Gradients are scaled down, together, to at most this norm. */
  maxGradientNorm: number;
  /** Multiplies the learning rate for one weight. */
  rateFactor?: (name: string) => number;
}

const BETA_1 = 0.9;
const BETA_2 = 0.999;
const EPSILON = 1e-8;

function update({ weightDecay, maxGradientNorm, rateFactor = () => 1 }: AdamWOptions): Computation {
  return (inputs) => {
    const gradients = unprefixed('gradient/', inputs);
    const squares = Object.values(gradients).map((gradient) => tf.sum(tf.square(gradient)));
    const norm = tf.sqrt(squares.reduce((total, square) => tf.add(total, square)));
    const clip = tf.div(maxGradientNorm, tf.add(tf.relu(tf.sub(norm, maxGradientNorm)), maxGradientNorm));
    const kept: Named<tf.Tensor> = {};
    for (const [name, gradient] of Object.entries(gradients)) {
      const g = tf.mul(gradient, clip);
      const m = tf.add(tf.mul(inputs[`m/${name}`], BETA_1), tf.mul(g, 1 - BETA_1));
      const v = tf.add(tf.mul(inputs[`v/${name}`], BETA_2), tf.mul(tf.square(g), 1 - BETA_2));
      const rate = tf.mul(inputs.rate, rateFactor(name));
      const step = tf.div(tf.mul(m, tf.div(rate, inputs.mBias)), tf.add(tf.sqrt(tf.div(v, inputs.vBias)), EPSILON));
      const decay = tf.sub(1, tf.mul(rate, gradient.rank > 1 ? weightDecay : 0));
      kept[`weight/${name}`] = tf.sub(tf.mul(inputs[`weight/${name}`], decay), step);
      kept[`m/${name}`] = m;
      kept[`v/${name}`] = v;
    }
    return { kept, fetched: { norm } };
  };
}

/** AdamW (Loshchilov and Hutter, 2019) with gradient clipping. The weights and their moments stay on the device. */
export class AdamW {
  private steps = 0;
  private readonly update: Program;
  private readonly fetch: Program;

  private constructor(
    device: Device,
    private state: Named<DeviceTensor>,
    options: AdamWOptions,
  ) {
    this.update = device.compile(update(options));
    this.fetch = device.compile((fetched) => ({ fetched }));
  }

  static async create(device: Device, weights: Named<HostTensor>, options: AdamWOptions): Promise<AdamW> {
    const blank = mapNamed(weights, ({ shape }) => zeros(shape));
    const state = { ...prefixed('weight/', weights), ...prefixed('m/', blank), ...prefixed('v/', blank) };
    return new AdamW(device, await upload(device, state), options);
  }

  /** Valid until the next step. */
  get weights(): Named<DeviceTensor> {
    return unprefixed('weight/', this.state);
  }

  /** Uses up the gradients, and returns their norm before clipping. */
  async step(gradients: Named<DeviceTensor>, rate: number): Promise<number> {
    this.steps++;
    const { kept, fetched } = await this.update({
      ...this.state,
      ...prefixed('gradient/', gradients),
      rate: scalar(rate),
      mBias: scalar(1 - BETA_1 ** this.steps),
      vBias: scalar(1 - BETA_2 ** this.steps),
    });
    disposeAll(this.state);
    disposeAll(gradients);
    this.state = kept;
    return fetched.norm[0];
  }

  async download(): Promise<Named<HostTensor<Float32Array>>> {
    const { weights } = this;
    return mapNamed((await this.fetch(weights)).fetched, (data, name) => ({ shape: weights[name].shape, data }));
  }

  dispose(): void {
    disposeAll(this.state);
  }
}
