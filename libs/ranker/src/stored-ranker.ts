import { aligned, binaryFormat } from '@tandem/binary';
import { type ReleaseSpec, TandemError } from '@tandem/contracts';
import { FeatureSet } from './features/features';
import { MEMORY_TERMS } from './memory-terms';
import { type Network, withFeaturesMoved } from './network';
import type { Ranker } from './ranker';
import { fromVersion1, type Version1 } from './version-1';
import { WordRecall } from './word-recall';

export interface StoredRanker {
  alpha: number;
  words: WordRecall['entries'];
  network: Network;
  /** The names of the network's inputs, in order. */
  features: readonly string[];
  /** By the term's name. */
  memoryWeights: Record<string, number>;
}

const [KIND, VERSION] = ['ranker', 2];

/** The memory is stored apart. */
export function encodeRanker({ alpha, network, wordRecall, features, memoryWeights }: Ranker): Uint8Array {
  return binaryFormat<StoredRanker>(KIND, VERSION).encode({
    alpha,
    network,
    words: wordRecall.entries,
    features: features.names,
    memoryWeights: Object.fromEntries(MEMORY_TERMS.map(({ name }, t) => [name, memoryWeights[t]])),
  });
}

function restored({ linear, hidden, bias, output }: Network): Network {
  const floats = (bytes: Float32Array): Float32Array => new Float32Array(aligned(bytes));
  return { linear: floats(linear), hidden: floats(hidden), bias: floats(bias), output: floats(output) };
}

/** Weights go by name. A feature or term that is newer than they are counts for 0, and one that is gone is an error. */
export function decodeRanker(bytes: Uint8Array, spec: Pick<ReleaseSpec, 'lexical' | 'encoder'>): Ranker {
  const stored = binaryFormat(KIND, VERSION, { 1: (body: Version1) => fromVersion1(body, spec) }).decode(bytes);
  const features = new FeatureSet(spec);
  const known = new Set([...features.names, ...MEMORY_TERMS.map(({ name }) => name)]);
  const unknown = [...stored.features, ...Object.keys(stored.memoryWeights)].find((name) => !known.has(name));
  if (unknown !== undefined) {
    throw new TandemError('PRECONDITION_FAILED', `The ranker reads "${unknown}", which this Tandem does not compute.`);
  }
  const places = stored.features.map((name) => features.names.indexOf(name));
  return {
    features,
    alpha: stored.alpha,
    network: withFeaturesMoved(restored(stored.network), places, features.names.length),
    wordRecall: new WordRecall(stored.words),
    memoryWeights: MEMORY_TERMS.map(({ name }) => stored.memoryWeights[name] ?? 0),
  };
}
