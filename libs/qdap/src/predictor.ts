import { aligned, binaryFormat } from '@tandem/binary';
import { ALPHAS } from '@tandem/fusion';
import { dot, maxBy } from '@tandem/lists';

/** A trained head as one affine map from a query's vector to a logit for each alpha. */
export interface AlphaPredictor {
  matrix: Float32Array;
  bias: Float32Array;
}

const format = binaryFormat<AlphaPredictor>('qdap-head', 1);

export function alphaLogits({ matrix, bias }: AlphaPredictor, vector: Float32Array): number[] {
  return ALPHAS.map((_, bin) => bias[bin] + dot(vector, matrix, bin * vector.length));
}

/** The most likely alpha. The distribution is nearly flat, so its mean would always lie near the middle. */
export function mostLikelyAlpha(logits: readonly number[]): number {
  return ALPHAS[maxBy([...logits.keys()], (bin) => logits[bin])];
}

export function encodePredictor(predictor: AlphaPredictor): Uint8Array {
  return format.encode(predictor);
}

export function decodePredictor(bytes: Uint8Array): AlphaPredictor {
  const { matrix, bias } = format.decode(bytes);
  return { matrix: new Float32Array(aligned(matrix)), bias: new Float32Array(aligned(bias)) };
}
