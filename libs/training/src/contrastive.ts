import { zeros } from '@tandem/compute';
import type { RunSettings } from '@tandem/contracts';
import type { Tokens } from '@tandem/dense';
import * as tf from '@tensorflow/tfjs';
import type { Objective, TrainingBatch } from './encoder/encoder-trainer';
import { MASKED } from './encoder/packed-encoder';
import { infoNce } from './losses/infonce';
import { symmetric } from './losses/symmetric';

/** One chunk of a document. Those that share an identity are the same answer: chunks, copies or a group. */
export interface TrainingDocument {
  tokens: Tokens;
  identities: readonly string[];
}

export interface Example {
  query: Tokens;
  /** The identities of every document that is relevant to the query. */
  relevant: ReadonlySet<string>;
  positive: TrainingDocument;
  negatives: TrainingDocument[];
}

const LOSSES = { infonce: infoNce, symmetric };

/** The slots hold the queries, and then the documents. */
export function contrastiveObjective({ loss, temperature }: Pick<RunSettings, 'loss' | 'temperature'>): Objective {
  return (vectors, { targets, mask }) => {
    const [queries, documents] = targets.shape;
    const rows = (start: number, length: number): tf.Tensor =>
      tf.gather(vectors, tf.tensor1d(Int32Array.from({ length }, (_, i) => start + i)));
    const cosines = tf.matMul(rows(0, queries), rows(queries, documents), false, true);
    return LOSSES[loss](tf.add(tf.mul(cosines, 1 / temperature), mask), targets);
  };
}

/** Every batch has the same shape. The mask hides its empty slots, and each query's false negatives. */
export function contrastiveBatch(
  examples: readonly Example[],
  { batchSize, negatives }: Pick<RunSettings, 'batchSize' | 'negatives'>,
): TrainingBatch {
  const columns = batchSize * (1 + negatives);
  const documents = [...examples.map(({ positive }) => positive), ...examples.flatMap((example) => example.negatives)];
  const targets = zeros([batchSize, columns]);
  const mask = zeros([batchSize, columns]);
  mask.data.fill(MASKED);
  examples.forEach(({ relevant }, row) => {
    targets.data[row * columns + row] = 1 / examples.length;
    documents.forEach(({ identities }, column) => {
      if (column === row || !identities.some((identity) => relevant.has(identity)))
        mask.data[row * columns + column] = 0;
    });
  });
  const slots = [
    ...Array.from({ length: batchSize }, (_, i) => examples.at(i)?.query),
    ...Array.from({ length: columns }, (_, i) => documents.at(i)?.tokens),
  ];
  return { slots, labels: { targets, mask } };
}
