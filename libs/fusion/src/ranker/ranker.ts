import { aligned, binaryFormat } from '@tandem/contracts';
import type { JudgmentMemory } from './memory';
import type { Network } from './network';
import { WordRecall } from './word-recall';

/** What the ranker's features are made with. */
export interface FeatureSources {
  /** The mix that picks the candidates. */
  alpha: number;
  wordRecall: WordRecall;
  memory?: JudgmentMemory;
}

/** Switching the memory off takes a network that was trained without it. */
export interface Ranker extends FeatureSources {
  networks: { plain: Network; withMemory?: Network };
}

const format = binaryFormat<Pick<Ranker, 'alpha' | 'networks'> & { words: WordRecall['entries'] }>('ranker', 1);

/** The memory is stored apart. */
export function encodeRanker({ alpha, networks: { plain, withMemory }, wordRecall }: Ranker): Uint8Array {
  return format.encode({ alpha, networks: { plain, withMemory }, words: wordRecall.entries });
}

function restored({ linear, hidden, bias, output }: Network): Network {
  const floats = (bytes: Float32Array): Float32Array => new Float32Array(aligned(bytes));
  return { linear: floats(linear), hidden: floats(hidden), bias: floats(bias), output: floats(output) };
}

export function decodeRanker(bytes: Uint8Array, memory?: JudgmentMemory): Ranker {
  const { alpha, networks, words } = format.decode(bytes);
  return {
    alpha,
    memory,
    wordRecall: new WordRecall(words),
    networks: { plain: restored(networks.plain), withMemory: memory && restored(networks.withMemory!) },
  };
}
