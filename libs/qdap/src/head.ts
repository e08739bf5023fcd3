import { type Device, type HostTensor, linear, type Named, zeros } from '@tandem/compute';
import { ALPHAS } from '@tandem/fusion';
import * as tf from '@tensorflow/tfjs';
import type { AlphaPredictor } from './predictor';

const BINS = ALPHAS.length;
const KERNEL_WIDTH = 7;

/** The head starts indifferent to the query, with a kernel that averages neighbouring bins. */
export function initialHead(width: number): Named<HostTensor<Float32Array>> {
  return {
    'head.weight': zeros([BINS, width]),
    'head.bias': zeros([BINS]),
    'head.kernel': { shape: [1, KERNEL_WIDTH], data: new Float32Array(KERNEL_WIDTH).fill(1 / KERNEL_WIDTH) },
  };
}

/** Tap `t` of the kernel carries bin `j + t - 3` to bin `j`. Beyond the ends are zeros. */
function taps(): tf.Tensor {
  const data = new Float32Array(KERNEL_WIDTH * BINS * BINS);
  for (let tap = 0; tap < KERNEL_WIDTH; tap++) {
    for (let to = 0; to < BINS; to++) {
      const from = to + tap - (KERNEL_WIDTH - 1) / 2;
      if (from >= 0 && from < BINS) data[(tap * BINS + from) * BINS + to] = 1;
    }
  }
  return tf.tensor(data, [KERNEL_WIDTH, BINS * BINS]);
}

/** QDAP's head (Posokhov et al., 2026): linear to one bin for each alpha, then a convolution across the bins. */
export function headLogits(vectors: tf.Tensor, weights: Named<tf.Tensor>): tf.Tensor {
  const convolution = tf.reshape(tf.matMul(weights['head.kernel'], taps()), [BINS, BINS]);
  return tf.matMul(linear(vectors, weights['head.weight'], weights['head.bias']), convolution);
}

/** The head is affine, so its values at zero and at each unit vector describe it whole. Serving needs no more. */
export function headFolder(device: Device): (weights: Named<HostTensor>) => Promise<AlphaPredictor> {
  const program = device.compile(({ basis, ...weights }) => {
    const bias = headLogits(tf.zeros([1, basis.shape[0]]), weights);
    return { fetched: { bias, matrix: tf.transpose(tf.sub(headLogits(basis, weights), bias)) } };
  });
  return async (weights) => {
    const width = weights['head.weight'].shape[1];
    const basis = zeros([width, width]);
    for (let i = 0; i < width; i++) basis.data[i * width + i] = 1;
    const { matrix, bias } = (await program({ ...weights, basis })).fetched;
    return { matrix, bias };
  };
}
