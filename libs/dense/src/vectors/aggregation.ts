import { aligned, binaryFormat } from '@tandem/binary';
import type { Aggregation } from '@tandem/contracts';
import { dot } from '@tandem/lists';

/** A field's logit is `bias + matrix . query`, and the weights are their softmax. `linear` has a matrix of zeros. */
export interface FieldMixer {
  bias: Float32Array;
  matrix: Float32Array;
}

/**
 * How a document's score comes from the cosines of its texts: slot 0 is the whole, and each field follows. It is their
 * weighted mean, or without weights the best of them. Empty texts do not count.
 */
export interface Aggregator {
  slots: number[];
  weights?: number[];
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
  if (kind === 'concat') return { slots: [0] };
  const fields = searched.flatMap((counts, f) => (counts ? f : []));
  const weightOf = (f: number): number =>
    mixer ? Math.exp(mixer.bias[f] + dot(query, mixer.matrix, f * query.length)) : 1;
  return { slots: fields.map((f) => f + 1), weights: kind === 'max' ? undefined : fields.map(weightOf) };
}
