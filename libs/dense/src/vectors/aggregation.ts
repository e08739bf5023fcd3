import { aligned, type Aggregation, binaryFormat, dot } from '@tandem/contracts';

/** A field's logit is `bias + matrix . query`, and the weights are their softmax. `linear` has a matrix of zeros. */
export interface FieldMixer {
  bias: Float32Array;
  matrix: Float32Array;
}

/**
 * Makes a document's score from the cosines of its texts: slot 0 is the whole, and each field follows. An empty text's
 * cosine is NaN.
 */
export interface Aggregator {
  score(cosineOf: (slot: number) => number): number;
  /** Where the score is simply the best cosine among some slots, those slots. Only then can a graph find the best. */
  bestOf?: number[];
}

const format = binaryFormat<FieldMixer>('field-mixer', 1);

export function encodeMixer(mixer: FieldMixer): Uint8Array {
  return format.encode(mixer);
}

export function decodeMixer(bytes: Uint8Array): FieldMixer {
  const { bias, matrix } = format.decode(bytes);
  return { bias: new Float32Array(aligned(bias)), matrix: new Float32Array(aligned(matrix)) };
}

/** NeuralBMF's aggregations, for one query. `searched` says of each field whether it counts. Without a mixer, they weigh alike. */
export function aggregatorFor(
  kind: Aggregation,
  searched: readonly boolean[],
  query: Float32Array,
  mixer?: FieldMixer,
): Aggregator {
  if (kind === 'concat') return { score: (cosineOf) => cosineOf(0), bestOf: [0] };
  const weights = searched.map((_, f) =>
    mixer ? Math.exp(mixer.bias[f] + dot(query, mixer.matrix, f * query.length)) : 1,
  );
  const score: Aggregator['score'] = (cosineOf) => {
    let [best, total, share] = [-Infinity, 0, 0];
    for (let f = 0; f < searched.length; f++) {
      const cosine = searched[f] ? cosineOf(f + 1) : NaN;
      if (Number.isNaN(cosine)) continue;
      best = Math.max(best, cosine);
      total += weights[f] * cosine;
      share += weights[f];
    }
    return kind === 'max' && share ? best : total / share;
  };
  return { score, bestOf: kind === 'max' ? searched.flatMap((counts, f) => (counts ? f + 1 : [])) : undefined };
}
