import { fieldNames, type ReleaseSpec } from '@tandem/contracts';
import { MEMORY_TERMS } from './memory-terms';
import type { Network } from './network';
import type { StoredRanker } from './stored-ranker';

export interface Version1 extends Pick<StoredRanker, 'alpha' | 'words'> {
  networks: { plain: Network };
}

/** The starting weights are cautious, since a fit raises them. Without a fit, this multiple of them serves better. */
const UNFITTED_SCALE = 2;

/** Version 1 stored no names. These were its features, in order. */
function featuresOf(spec: Pick<ReleaseSpec, 'lexical' | 'encoder'>): string[] {
  const fields = fieldNames(spec);
  const side = (name: string): string[] =>
    [
      'score',
      'score against the best',
      'normalised',
      'log rank',
      'reciprocal rank',
      'lead of the best',
      'lead over the tenth',
    ].map((feature) => `${name}: ${feature}`);
  return [
    ...['length', 'words matched', 'coverage', 'coverage by recall', 'coverage by rarity among candidates'],
    ...['bm25 by recall', 'bm25 by recall and rarity', 'weightiest word missing'],
    ...['pairs', 'pairs by rarity among candidates', 'triples', 'near pairs', 'longest phrase'],
    ...['best clause', 'best sentence', 'best paragraph', 'opening', 'density', 'words that the first candidate lacks'],
    ...fields.slice(0, 8).flatMap((field) => [`${field}: coverage`, `${field}: filled`]),
    ...side('bm25'),
    'query length',
    ...(spec.encoder ? [...side('dense'), 'mixed score', 'dense: first chunk', 'dense: mean chunk'] : []),
    ...(spec.encoder?.fieldVectors ? fields.map((field) => `${field}: cosine`) : []),
  ];
}

/** Version 1's second network read whether a document had ever been judged. Fixed memory weights take its place. */
export function fromVersion1(
  { alpha, words, networks }: Version1,
  spec: Pick<ReleaseSpec, 'lexical' | 'encoder'>,
): StoredRanker {
  const memoryWeights = Object.fromEntries(MEMORY_TERMS.map(({ name, start }) => [name, UNFITTED_SCALE * start]));
  return { alpha, words, network: networks.plain, features: featuresOf(spec), memoryWeights };
}
