import type { Device, HostTensor, Named, Program, Random } from '@tandem/compute';
import { AdamW, differentiate, linear, prefixed, unprefixed, zeros } from '@tandem/compute';
import { dot, sum } from '@tandem/contracts';
import { addNetworks, type Network, scoreRow } from '@tandem/fusion';
import * as tf from '@tensorflow/tfjs';
import { MASKED } from './encoder/packed-encoder';
import { Schedule } from './schedule';

const HIDDEN_UNITS = 16;
const BATCH_SIZE = 64;
const STEPS = { most: 300, least: 40, epochs: 25 };
const RATE = 0.03;
/** Weight decay is 1 from this many queries up, and grows as they get fewer. */
const DECAY = { queries: 800, most: 6 };
/** The first network is sure of itself in the absence of the encoder, and has to make room for it. */
const FIRST_SHARE = 0.6;

/** One query's candidates: their features and their grades. */
export interface RankerExample {
  rows: Float32Array[];
  gains: number[];
}

/**
 * Each relevant candidate should beat those of lower grade. The cross-entropy of that goes through `log(1 + x)`, so
 * that a hopeless or mislabelled document does not outweigh those that could reach the top.
 */
function loss(inputs: Named<tf.Tensor>, weights: Named<tf.Tensor>): tf.Tensor {
  const [queries, candidates] = inputs.offsets.shape;
  const units = tf.relu(linear(inputs.rows, weights.hidden, weights.bias));
  const scores = tf.add(tf.matMul(inputs.rows, weights.linear), tf.matMul(units, weights.output));
  const logShares = tf.logSoftmax(tf.add(tf.reshape(scores, [queries, candidates]), inputs.offsets));
  const rivals = tf.sum(tf.mul(inputs.rivals, tf.reshape(tf.exp(logShares), [queries, 1, candidates])), 2);
  const crossEntropy = tf.sub(tf.log(tf.add(rivals, 1e-9)), logShares);
  return tf.sum(tf.mul(inputs.targets, tf.log(tf.add(tf.relu(crossEntropy), 1))));
}

/** Each feature's mean, and one over its deviation. A constant feature has the scale 0. */
function standardisation(
  examples: readonly RankerExample[],
  width: number,
): Record<'centres' | 'scales', Float32Array> {
  const rows = examples.flatMap((example) => example.rows);
  const meanOf = (value: (row: Float32Array) => number): number =>
    rows.reduce((total, row) => total + value(row), 0) / (rows.length || 1);
  const centres = new Float32Array(width).map((_, f) => meanOf((row) => row[f]));
  const deviations = centres.map((centre, f) => Math.sqrt(meanOf((row) => (row[f] - centre) ** 2)));
  return { centres, scales: deviations.map((deviation) => (deviation > 1e-4 ? 1 / Math.max(deviation, 0.02) : 0)) };
}

/** The tensors of one query, padded to `size` candidates. */
function padded(
  { rows, gains }: RankerExample,
  size: number,
  { centres, scales }: ReturnType<typeof standardisation>,
  offsetOf: (row: Float32Array) => number,
): Named<Float32Array> {
  const width = centres.length;
  const [features, rivals] = [new Float32Array(size * width), new Float32Array(size * size)];
  const [offsets, targets] = [new Float32Array(size).fill(MASKED), new Float32Array(size)];
  const total = sum(gains) * BATCH_SIZE;
  rows.forEach((row, i) => {
    for (let f = 0; f < width; f++) features[i * width + f] = (row[f] - centres[f]) * scales[f];
    if (gains[i] > 0) gains.forEach((gain, j) => (rivals[i * size + j] = Number(j === i || gain < gains[i])));
    offsets[i] = offsetOf(row);
    targets[i] = gains[i] / total;
  });
  return { rows: features, rivals, offsets, targets };
}

/** Fits the learned ranker's networks. One fitter records each shape of computation once, however often it is used. */
export class RankerFitter {
  private readonly programs = new Map<number, Program>();

  constructor(
    private readonly device: Device,
    private readonly random: Random,
  ) {}

  /** A network over the first `width` features. With `first`, it learns what that one gets wrong, and includes it. */
  async fit(all: readonly RankerExample[], width: number, first?: Network): Promise<Network> {
    const examples = all.filter(({ gains }) => gains.some((gain) => gain > 0));
    const standard = standardisation(examples, width);
    const size = examples.reduce((most, { rows }) => Math.max(most, rows.length), 1);
    const offsetOf = (row: Float32Array): number =>
      first ? FIRST_SHARE * scoreRow(first, row.subarray(0, first.linear.length)) : 0;
    const { linear, hidden, bias, output } = await this.train(
      examples.map((example) => padded(example, size, standard, offsetOf)),
      size,
      width,
    );
    const unscaled = (weights: Float32Array): Float32Array =>
      weights.map((weight, i) => weight * standard.scales[i % width]);
    const raw = unscaled(hidden.data);
    const network = {
      linear: unscaled(linear.data),
      hidden: raw,
      bias: bias.data.map((value, unit) => value - dot(standard.centres, raw, unit * width)),
      output: output.data,
    };
    return first ? addNetworks(first, FIRST_SHARE, network) : network;
  }

  private async train(
    queries: Named<Float32Array>[],
    size: number,
    width: number,
  ): Promise<Named<HostTensor<Float32Array>>> {
    const { device, random } = this;
    const hidden = zeros([HIDDEN_UNITS, width]);
    hidden.data.set(hidden.data.map(() => (2 * random() - 1) * Math.sqrt(3 / width)));
    const start = { hidden, bias: zeros([HIDDEN_UNITS]), linear: zeros([width, 1]), output: zeros([HIDDEN_UNITS, 1]) };
    if (queries.length === 0) return start;
    const batch = {
      rows: zeros([BATCH_SIZE * size, width]),
      rivals: zeros([BATCH_SIZE, size, size]),
      offsets: zeros([BATCH_SIZE, size]),
      targets: zeros([BATCH_SIZE, size]),
    };
    const backward =
      this.programs.get(width) ??
      device.compile((inputs) => ({
        kept: differentiate(unprefixed('weight/', inputs), (weights) => loss(inputs, weights)).gradients,
      }));
    this.programs.set(width, backward);
    const steps = Math.min(STEPS.most, Math.max(STEPS.least, (STEPS.epochs * queries.length) / BATCH_SIZE));
    const weightDecay = Math.min(DECAY.most, Math.max(1, DECAY.queries / queries.length));
    const optimiser = await AdamW.create(device, start, { weightDecay, maxGradientNorm: 1 });
    try {
      for (const schedule = new Schedule(steps, Infinity); schedule.progress < 1; schedule.step++) {
        for (let slot = 0; slot < BATCH_SIZE; slot++) {
          const query = queries[Math.floor(random() * queries.length)];
          for (const [name, { data }] of Object.entries(batch)) data.set(query[name], slot * query[name].length);
        }
        const { kept } = await backward({ ...prefixed('weight/', optimiser.weights), ...batch });
        await optimiser.step(kept, RATE * schedule.rateFactor);
      }
      return await optimiser.download();
    } finally {
      optimiser.dispose();
    }
  }
}
