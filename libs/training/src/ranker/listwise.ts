import {
  AdamW,
  type Device,
  differentiate,
  type HostTensor,
  type Named,
  prefixed,
  type Program,
  type Random,
  unprefixed,
  zeros,
} from '@tandem/compute';
import { sum } from '@tandem/lists';
import * as tf from '@tensorflow/tfjs';
import { MASKED } from '../encoder/packed-encoder';
import { Schedule } from '../schedule';

const BATCH_SIZE = 64;

/** One query's candidates: their features, their grades, and the part of each score that is already settled. */
export interface RankerExample {
  rows: readonly ArrayLike<number>[];
  gains: readonly number[];
  offsets?: readonly number[];
}

/** How weights score the candidates in `inputs.rows`, and what is added to the loss to keep them modest. */
export interface ListwiseModel {
  scores(inputs: Named<tf.Tensor>, weights: Named<tf.Tensor>): tf.Tensor;
  penalty?(inputs: Named<tf.Tensor>, weights: Named<tf.Tensor>): tf.Tensor;
}

interface FitOptions {
  start: Named<HostTensor<Float32Array>>;
  /** Inputs of the model that are the same in every step. */
  constants?: Named<HostTensor>;
  steps: { least: number; most: number; epochs: number };
  rate: number;
  weightDecay: number;
}

/** A query without a relevant candidate has nothing to teach. */
export function teaches({ gains }: RankerExample): boolean {
  return gains.some((gain) => gain > 0);
}

/**
 * Each relevant candidate should beat those of lower grade. The cross-entropy of that goes through `log(1 + x)`, so
 * that a hopeless or mislabelled document does not outweigh those that could reach the top.
 */
function loss(model: ListwiseModel, inputs: Named<tf.Tensor>, weights: Named<tf.Tensor>): tf.Tensor {
  const [queries, candidates] = inputs.offsets.shape;
  const scores = tf.reshape(model.scores(inputs, weights), [queries, candidates]);
  const logShares = tf.logSoftmax(tf.add(scores, inputs.offsets));
  const rivals = tf.sum(tf.mul(inputs.rivals, tf.reshape(tf.exp(logShares), [queries, 1, candidates])), 2);
  const crossEntropy = tf.sub(tf.log(tf.add(rivals, 1e-9)), logShares);
  const total = tf.sum(tf.mul(inputs.targets, tf.log(tf.add(tf.relu(crossEntropy), 1))));
  return model.penalty ? tf.add(total, model.penalty(inputs, weights)) : total;
}

/** The tensors of one query, padded to `size` candidates. */
function padded({ rows, gains, offsets: settled }: RankerExample, size: number): Named<Float32Array> {
  const width = rows[0].length;
  const [features, rivals] = [new Float32Array(size * width), new Float32Array(size * size)];
  const [offsets, targets] = [new Float32Array(size).fill(MASKED), new Float32Array(size)];
  const total = sum(gains) * BATCH_SIZE;
  rows.forEach((row, i) => {
    features.set(row, i * width);
    if (gains[i] > 0) gains.forEach((gain, j) => (rivals[i * size + j] = Number(j === i || gain < gains[i])));
    offsets[i] = settled?.[i] ?? 0;
    targets[i] = gains[i] / total;
  });
  return { rows: features, rivals, offsets, targets };
}

/** Fits small models to graded lists. One fitter records each shape of computation once, however often it is used. */
export class ListwiseFitter {
  private readonly programs = new Map<ListwiseModel, Program>();

  constructor(
    private readonly device: Device,
    readonly random: Random,
  ) {}

  /** Every example must be one that `teaches`. */
  async fit(
    model: ListwiseModel,
    examples: readonly RankerExample[],
    { start, constants, steps, rate, weightDecay }: FitOptions,
  ): Promise<Named<HostTensor<Float32Array>>> {
    if (examples.length === 0) return start;
    const size = examples.reduce((most, { rows }) => Math.max(most, rows.length), 1);
    const queries = examples.map((example) => padded(example, size));
    const batch = {
      rows: zeros([BATCH_SIZE * size, examples[0].rows[0].length]),
      rivals: zeros([BATCH_SIZE, size, size]),
      offsets: zeros([BATCH_SIZE, size]),
      targets: zeros([BATCH_SIZE, size]),
    };
    const backward = this.programOf(model);
    const count = Math.min(steps.most, Math.max(steps.least, (steps.epochs * queries.length) / BATCH_SIZE));
    const optimiser = await AdamW.create(this.device, start, { weightDecay, maxGradientNorm: 1 });
    try {
      for (const schedule = new Schedule(count, Infinity); schedule.progress < 1; schedule.step++) {
        for (let slot = 0; slot < BATCH_SIZE; slot++) {
          const query = queries[Math.floor(this.random() * queries.length)];
          for (const [name, { data }] of Object.entries(batch)) data.set(query[name], slot * query[name].length);
        }
        const { kept } = await backward({ ...prefixed('weight/', optimiser.weights), ...constants, ...batch });
        await optimiser.step(kept, rate * schedule.rateFactor);
      }
      return await optimiser.download();
    } finally {
      optimiser.dispose();
    }
  }

  private programOf(model: ListwiseModel): Program {
    const program =
      this.programs.get(model) ??
      this.device.compile((inputs) => ({
        kept: differentiate(unprefixed('weight/', inputs), (weights) => loss(model, inputs, weights)).gradients,
      }));
    this.programs.set(model, program);
    return program;
  }
}
