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

/** The weights and their moments. */
export interface OptimiserState<Tensor = HostTensor<Float32Array>> {
  tensors: Named<Tensor>;
  steps: number;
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
  private readonly update: Program;

  private constructor(
    private readonly device: Device,
    private state: Named<DeviceTensor>,
    private steps: number,
    options: AdamWOptions,
  ) {
    this.update = device.compile(update(options));
  }

  static async create(device: Device, weights: Named<HostTensor>, options: AdamWOptions): Promise<AdamW> {
    const blank = mapNamed(weights, ({ shape }) => zeros(shape));
    const state = { ...prefixed('weight/', weights), ...prefixed('m/', blank), ...prefixed('v/', blank) };
    return AdamW.resume(device, { tensors: state, steps: 0 }, options);
  }

  static async resume(
    device: Device,
    { tensors, steps }: OptimiserState<HostTensor>,
    options: AdamWOptions,
  ): Promise<AdamW> {
    return new AdamW(device, await upload(device, tensors), steps, options);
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

  download(): Promise<Named<HostTensor<Float32Array>>> {
    return this.fetched(this.weights);
  }

  async save(): Promise<OptimiserState> {
    return { tensors: await this.fetched(this.state), steps: this.steps };
  }

  private async fetched(tensors: Named<DeviceTensor>): Promise<Named<HostTensor<Float32Array>>> {
    const { fetched } = await this.device.compile((fetched) => ({ fetched }))(tensors);
    return mapNamed(fetched, (data, name) => ({ shape: tensors[name].shape, data }));
  }

  dispose(): void {
    disposeAll(this.state);
  }
}
