import { scalar, zeros } from '@tandem/compute';
import { type Evidence, MEMORY_TERMS, memoryRows, NO_EVIDENCE } from '@tandem/ranker';
import * as tf from '@tensorflow/tfjs';
import { type ListwiseFitter, type ListwiseModel, type RankerExample, teaches } from './listwise';

const STEPS = { most: 200, least: 100, epochs: 10 };
const RATE = 0.1;
/** Where the weights of the network and of the retrievers' mix start, and how many queries that start is worth. */
const BLEND = { together: [0.6, 3], retrievalAlone: [0, 10], priorQueries: 2 };
const MEMORY_PRIOR_QUERIES = 0.3;
/** The share of the candidates whose judgments are hidden. Few queries are each drawn several times. */
const HIDING = { share: 0.3, examples: 2000, mostDraws: 8 };

/**
 * Being judged at all goes with being relevant in most collections. These terms soak that up in training, so that it is
 * not credited to weak evidence. They are then thrown away, and a document without judgments is not held back by it.
 */
const POPULARITY_TERMS = [
  { start: 0.3, value: ({ timesRelevant }: Evidence): number => Math.min(1, timesRelevant) },
  { start: 0.3, value: ({ timesRelevant }: Evidence): number => Math.log1p(timesRelevant) },
];

/** Each weight is its start times `exp(logFactor)`, so it keeps its sign, and stays near its start without data. */
const SCALED_WEIGHTS: ListwiseModel = {
  scores: ({ rows, start }, { logFactors }) => tf.matMul(rows, tf.mul(start, tf.exp(logFactors))),
  penalty: ({ priorShare }, { logFactors }) => tf.mul(tf.sum(tf.square(logFactors)), tf.mul(priorShare, 0.5)),
};

/** `priorShare` is what the start is worth, against 1 for all of the examples. */
async function fitScaledWeights(
  fitter: ListwiseFitter,
  examples: readonly RankerExample[],
  start: readonly number[],
  priorShare: number,
): Promise<number[]> {
  const shape = [start.length, 1];
  const { logFactors } = await fitter.fit(SCALED_WEIGHTS, examples.filter(teaches), {
    start: { logFactors: zeros(shape) },
    constants: { start: { shape, data: Float32Array.from(start) }, priorShare: scalar(priorShare) },
    steps: STEPS,
    rate: RATE,
    weightDecay: 0,
  });
  return start.map((weight, i) => weight * Math.exp(logFactors.data[i]));
}

/**
 * The weights of the network and of the retrievers' own order. Each row is a candidate's score from a network that did
 * not see its query, and its retrieval score. `trust` runs from 0, which leaves the retrievers' order, to 1.
 */
export async function fitBlend(
  fitter: ListwiseFitter,
  examples: readonly RankerExample[],
  trust: number,
): Promise<{ network: number; retrieval: number }> {
  const priorShare = BLEND.priorQueries / (examples.length || 1);
  const [network, beside] = await fitScaledWeights(fitter, examples, BLEND.together, priorShare);
  const [, alone] = await fitScaledWeights(fitter, examples, BLEND.retrievalAlone, priorShare);
  return { network: trust * network, retrieval: trust * beside + (1 - trust) * alone };
}

export interface MemoryExample {
  /** From a network that did not see the query. */
  scores: readonly number[];
  evidence: readonly Evidence[];
  gains: readonly number[];
  /** How many candidates were retrieved. The rest are there only because the memory put them forward. */
  retrieved: number;
}

/** The query as it would be if some candidates had never been judged. The draw knows nothing of the grades. */
function withSomeHidden({ random }: ListwiseFitter, example: MemoryExample): RankerExample {
  const drawn = example.evidence.map((each) => (random() < HIDING.share ? NO_EVIDENCE : each));
  const kept = <T>(items: readonly T[]): T[] =>
    items.filter((_, i) => i < example.retrieved || drawn[i] !== NO_EVIDENCE);
  const [offsets, evidence] = [kept(example.scores), kept(drawn)];
  const rows = memoryRows(offsets, evidence).map((row, i) => [
    ...row,
    ...POPULARITY_TERMS.map(({ value }) => value(evidence[i])),
  ]);
  return { rows, offsets, gains: kept(example.gains) };
}

/** A weight for each of `MEMORY_TERMS`. Hiding judgments shows the fit what a new document looks like. */
export async function fitMemoryWeights(fitter: ListwiseFitter, examples: readonly MemoryExample[]): Promise<number[]> {
  const draws = Math.min(HIDING.mostDraws, Math.ceil(HIDING.examples / examples.length));
  const weights = await fitScaledWeights(
    fitter,
    examples.flatMap((example) => Array.from({ length: draws }, () => withSomeHidden(fitter, example))),
    [...MEMORY_TERMS, ...POPULARITY_TERMS].map(({ start }) => start),
    MEMORY_PRIOR_QUERIES / (examples.length || 1),
  );
  return weights.slice(0, MEMORY_TERMS.length);
}
