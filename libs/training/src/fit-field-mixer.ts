import { AdamW, type Device, differentiate, linear, type Named, prefixed, unprefixed, zeros } from '@tandem/compute';
import type { FieldMixer } from '@tandem/dense';
import * as tf from '@tensorflow/tfjs';
import { MASKED } from './encoder/packed-encoder';
import { infoNce } from './losses/infonce';

const STEPS = 100;
const RATE = 0.05;
/** The attention matrix has thousands of weights and only hundreds of queries to learn from, so it moves slowly. */
const MATRIX_RATE_FACTOR = 0.2;
const TEMPERATURE = 0.05;

export interface MixerExample {
  vector: Float32Array;
  /** Each candidate's cosine in each field, which is NaN where the field is empty. */
  candidates: { cosines: number[]; isRelevant: boolean }[];
}

function loss(inputs: Named<tf.Tensor>, { matrix, bias }: Named<tf.Tensor>): tf.Tensor {
  const [queries, , fields] = inputs.cosines.shape;
  const logits = tf.add(tf.reshape(linear(inputs.vectors, matrix, bias), [queries, 1, fields]), inputs.fieldMask);
  const scores = tf.sum(tf.mul(tf.softmax(logits), inputs.cosines), 2);
  return infoNce(tf.add(tf.mul(scores, 1 / TEMPERATURE), inputs.candidateMask), inputs.targets);
}

/** Learns NeuralBMF's field weights, so that relevant candidates come first. `attention` lets them depend on the query. */
export async function fitFieldMixer(
  device: Device,
  examples: readonly MixerExample[],
  fields: number,
  kind: 'linear' | 'attention',
): Promise<FieldMixer> {
  const width = examples[0].vector.length;
  const shape = [examples.length, examples.reduce((most, { candidates }) => Math.max(most, candidates.length), 1)];
  const data = {
    vectors: zeros([examples.length, width]),
    cosines: zeros([...shape, fields]),
    fieldMask: zeros([...shape, fields]),
    candidateMask: zeros(shape),
    targets: zeros(shape),
  };
  data.candidateMask.data.fill(MASKED);
  examples.forEach(({ vector, candidates }, q) => {
    data.vectors.data.set(vector, q * width);
    const relevant = candidates.filter(({ isRelevant }) => isRelevant).length;
    candidates.forEach(({ cosines, isRelevant }, c) => {
      const at = q * shape[1] + c;
      data.cosines.data.set(
        cosines.map((cosine) => cosine || 0),
        at * fields,
      );
      data.fieldMask.data.set(
        cosines.map((cosine) => (Number.isNaN(cosine) ? MASKED : 0)),
        at * fields,
      );
      data.candidateMask.data[at] = 0;
      data.targets.data[at] = isRelevant ? 1 / relevant / examples.length : 0;
    });
  });

  const matrixFactor = kind === 'attention' ? MATRIX_RATE_FACTOR : 0;
  const options = {
    weightDecay: 1,
    maxGradientNorm: 1,
    rateFactor: (name: string) => (name === 'matrix' ? matrixFactor : 1),
  };
  const optimiser = await AdamW.create(device, { matrix: zeros([fields, width]), bias: zeros([fields]) }, options);
  const backward = device.compile((inputs) => ({
    kept: differentiate(unprefixed('weight/', inputs), (weights) => loss(inputs, weights)).gradients,
  }));
  try {
    for (let step = 0; step < STEPS; step++) {
      await optimiser.step((await backward({ ...prefixed('weight/', optimiser.weights), ...data })).kept, RATE);
    }
    const { matrix, bias } = await optimiser.download();
    return { matrix: matrix.data, bias: bias.data };
  } finally {
    optimiser.dispose();
  }
}
