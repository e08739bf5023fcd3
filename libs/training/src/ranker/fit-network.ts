import { linear, zeros } from '@tandem/compute';
import { dot } from '@tandem/lists';
import { addNetworks, type Network, scoreRow } from '@tandem/ranker';
import * as tf from '@tensorflow/tfjs';
import { type ListwiseFitter, type ListwiseModel, type RankerExample, teaches } from './listwise';

const HIDDEN_UNITS = 16;
const STEPS = { most: 300, least: 40, epochs: 25 };
const RATE = 0.03;
/** Weight decay is 1 from this many queries up, and grows as they get fewer. */
const DECAY = { queries: 800, most: 6 };
/** The first network is sure of itself in the absence of the encoder, and has to make room for it. */
const FIRST_SHARE = 0.6;

export interface NetworkExample extends RankerExample {
  rows: readonly Float32Array[];
}

const NETWORK: ListwiseModel = {
  scores({ rows }, weights) {
    const units = tf.relu(linear(rows, weights.hidden, weights.bias));
    return tf.add(tf.matMul(rows, weights.linear), tf.matMul(units, weights.output));
  },
};

/** Each feature's mean, and one over its deviation. A constant feature has the scale 0. */
function standardisation(
  examples: readonly NetworkExample[],
  width: number,
): Record<'centres' | 'scales', Float32Array> {
  const rows = examples.flatMap((example) => example.rows);
  const meanOf = (value: (row: Float32Array) => number): number =>
    rows.reduce((total, row) => total + value(row), 0) / (rows.length || 1);
  const centres = new Float32Array(width).map((_, f) => meanOf((row) => row[f]));
  const deviations = centres.map((centre, f) => Math.sqrt(meanOf((row) => (row[f] - centre) ** 2)));
  return { centres, scales: deviations.map((deviation) => (deviation > 1e-4 ? 1 / Math.max(deviation, 0.02) : 0)) };
}

/** A network over the first `width` features. With `first`, it learns what that one gets wrong, and includes it. */
export async function fitNetwork(
  fitter: ListwiseFitter,
  all: readonly NetworkExample[],
  width: number,
  first?: Network,
): Promise<Network> {
  const examples = all.filter(teaches);
  const { centres, scales } = standardisation(examples, width);
  const standardised = examples.map(({ rows, gains }) => ({
    gains,
    rows: rows.map((row) => centres.map((centre, f) => (row[f] - centre) * scales[f])),
    offsets: first && rows.map((row) => FIRST_SHARE * scoreRow(first, row.subarray(0, first.linear.length))),
  }));
  const random = zeros([HIDDEN_UNITS, width]);
  random.data.set(random.data.map(() => (2 * fitter.random() - 1) * Math.sqrt(3 / width)));
  const { linear, hidden, bias, output } = await fitter.fit(NETWORK, standardised, {
    start: { hidden: random, bias: zeros([HIDDEN_UNITS]), linear: zeros([width, 1]), output: zeros([HIDDEN_UNITS, 1]) },
    steps: STEPS,
    rate: RATE,
    weightDecay: Math.min(DECAY.most, Math.max(1, DECAY.queries / examples.length)),
  });

  const unscaled = (weights: Float32Array): Float32Array => weights.map((weight, i) => weight * scales[i % width]);
  const raw = unscaled(hidden.data);
  const network = {
    linear: unscaled(linear.data),
    hidden: raw,
    bias: bias.data.map((value, unit) => value - dot(centres, raw, unit * width)),
    output: output.data,
  };
  return first ? addNetworks(first, FIRST_SHARE, network) : network;
}
