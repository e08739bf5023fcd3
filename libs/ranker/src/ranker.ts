import type { FeatureSet } from './features/features';
import type { JudgmentMemory } from './memory';
import { memoryRows } from './memory-terms';
import { type Network, scoreRow } from './network';
import type { Evidence } from './recollection';
import type { WordRecall } from './word-recall';

/** What the ranker's features are made with. */
export interface FeatureSources {
  features: FeatureSet;
  /** The mix that picks the candidates. */
  alpha: number;
  wordRecall: WordRecall;
  memory?: JudgmentMemory;
}

export interface RankerWeights {
  /** It reads nothing of the memory. */
  network: Network;
  /** One for each of `MEMORY_TERMS`. */
  memoryWeights: readonly number[];
}

export interface Ranker extends FeatureSources, RankerWeights {}

/** Each candidate's score: the network's, plus what the memory adds if there is `evidence`. */
export function rankerScores(
  { network, memoryWeights }: RankerWeights,
  rows: readonly Float32Array[],
  evidence: readonly Evidence[],
): number[] {
  const scores = rows.map((row) => scoreRow(network, row));
  memoryRows(scores, evidence).forEach((terms, i) => {
    for (let t = 0; t < terms.length; t++) scores[i] += memoryWeights[t] * terms[t];
  });
  return scores;
}
