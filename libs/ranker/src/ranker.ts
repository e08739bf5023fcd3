import { aligned, binaryFormat } from '@tandem/binary';
import { TandemError } from '@tandem/contracts';
import type { JudgmentMemory } from './memory';
import { MEMORY_TERMS, memoryRows } from './memory-terms';
import { type Network, scoreRow } from './network';
import type { Evidence } from './recollection';
import { WordRecall } from './word-recall';

/** What the ranker's features are made with. */
export interface FeatureSources {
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

interface Stored {
  alpha: number;
  words: WordRecall['entries'];
  network: Network;
  /** The names of the network's inputs, in order. */
  features?: readonly string[];
  /** By the term's name. */
  memoryWeights: Record<string, number>;
}

/** The starting weights are cautious, since a fit raises them. Without a fit, this multiple of them serves better. */
const UNFITTED_SCALE = 2;

/** Version 1's second network read whether a document had ever been judged. Fixed memory weights take its place. */
function fromVersion1({ alpha, words, networks }: Stored & { networks: { plain: Network } }): Stored {
  const memoryWeights = Object.fromEntries(MEMORY_TERMS.map(({ name, start }) => [name, UNFITTED_SCALE * start]));
  return { alpha, words, network: networks.plain, memoryWeights };
}

const format = binaryFormat<Stored>('ranker', 2, { 1: fromVersion1 });

/** `features` names the network's inputs. The memory is stored apart. */
export function encodeRanker(ranker: Ranker, features: readonly string[]): Uint8Array {
  const { alpha, network, wordRecall } = ranker;
  const memoryWeights = Object.fromEntries(MEMORY_TERMS.map(({ name }, t) => [name, ranker.memoryWeights[t]]));
  return format.encode({ alpha, words: wordRecall.entries, network, features, memoryWeights });
}

function restored({ linear, hidden, bias, output }: Network): Network {
  const floats = (bytes: Float32Array): Float32Array => new Float32Array(aligned(bytes));
  return { linear: floats(linear), hidden: floats(hidden), bias: floats(bias), output: floats(output) };
}

/** Refuses weights that were fitted to other `features` or terms. A term that is newer than the weights counts for 0. */
export function decodeRanker(bytes: Uint8Array, features: readonly string[], memory?: JudgmentMemory): Ranker {
  const { alpha, words, memoryWeights, ...stored } = format.decode(bytes);
  const network = restored(stored.network);
  const isReadable =
    network.linear.length === features.length &&
    (stored.features ?? features).every((name, f) => name === features[f]) &&
    Object.keys(memoryWeights).every((name) => MEMORY_TERMS.some((term) => term.name === name));
  if (!isReadable)
    throw new TandemError('PRECONDITION_FAILED', "The release's ranker reads other features than this Tandem makes.");
  return {
    alpha,
    memory,
    network,
    wordRecall: new WordRecall(words),
    memoryWeights: MEMORY_TERMS.map(({ name }) => memoryWeights[name] ?? 0),
  };
}
