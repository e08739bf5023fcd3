import * as tf from '@tensorflow/tfjs';
import { type Bucket, bucketsOf, joinedOnHost, splitOnHost } from './buckets';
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
const MOMENTS = ['m/', 'v/'];

function update(buckets: Bucket[], { maxGradientNorm }: AdamWOptions): Computation {
  return (inputs) => {
    const gradients = buckets.map((bucket) => joined(bucket, unprefixed('gradient/', inputs)));
    const squares = gradients.map((gradient) => tf.sum(tf.square(gradient)));
    const norm = tf.sqrt(squares.reduce((total, square) => tf.add(total, square)));
    const clip = tf.div(maxGradientNorm, tf.add(tf.relu(tf.sub(norm, maxGradientNorm)), maxGradientNorm));
    const kept: Named<tf.Tensor> = {};
    for (const [i, bucket] of buckets.entries()) {
      const g = tf.mul(gradients[i], clip);
      const m = tf.add(tf.mul(inputs[`m/${i}`], BETA_1), tf.mul(g, 1 - BETA_1));
      const v = tf.add(tf.mul(inputs[`v/${i}`], BETA_2), tf.mul(tf.square(g), 1 - BETA_2));
      const rate = tf.mul(inputs.rate, bucket.rateFactor);
      const step = tf.div(tf.mul(m, tf.div(rate, inputs.mBias)), tf.add(tf.sqrt(tf.div(v, inputs.vBias)), EPSILON));
      const decay = tf.sub(1, tf.mul(rate, bucket.weightDecay));
      const weights = tf.sub(tf.mul(joined(bucket, unprefixed('weight/', inputs)), decay), step);
      for (const { name, shape, start, size } of bucket.members) {
        kept[`weight/${name}`] = tf.reshape(tf.slice(weights, start, size), shape);
      }
      kept[`m/${i}`] = m;
      kept[`v/${i}`] = v;
    }
    return { kept, fetched: { norm } };
  };
}

function joined({ members }: Bucket, tensors: Named<tf.Tensor>): tf.Tensor {
  return tf.concat(members.map(({ name }) => tf.reshape(tensors[name], [-1])));
}

/** AdamW (Loshchilov and Hutter, 2019) with gradient clipping. The weights and their moments stay on the device. */
export class AdamW {
  private readonly update: Program;

  private constructor(
    private readonly device: Device,
    private readonly buckets: Bucket[],
    /** The weights by name, and the moments by bucket. */
    private state: Named<DeviceTensor>,
    private steps: number,
    options: AdamWOptions,
  ) {
    this.update = device.compile(update(buckets, options));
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
    const weights = unprefixed('weight/', tensors);
    const buckets = bucketsOf(weights, options);
    const state = prefixed('weight/', weights);
    for (const moment of MOMENTS) {
      for (const [i, bucket] of buckets.entries())
        state[moment + i] = joinedOnHost(bucket, unprefixed(moment, tensors));
    }
    return new AdamW(device, buckets, await upload(device, state), steps, options);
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
    const state = await this.fetched(this.state);
    const tensors = prefixed('weight/', unprefixed('weight/', state));
    for (const moment of MOMENTS) {
      for (const [i, bucket] of this.buckets.entries()) {
        Object.assign(tensors, prefixed(moment, splitOnHost(bucket, state[moment + i])));
      }
    }
    return { tensors, steps: this.steps };
  }

  private async fetched(tensors: Named<DeviceTensor>): Promise<Named<HostTensor<Float32Array>>> {
    const { fetched } = await this.device.compile((fetched) => ({ fetched }))(tensors);
    return mapNamed(fetched, (data, name) => ({ shape: tensors[name].shape, data }));
  }

  dispose(): void {
    disposeAll(this.state);
  }
}
