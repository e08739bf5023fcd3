import type { Scored } from '@tandem/contracts';
import type { VectorIndex } from '@tandem/dense';
import { mapYielding, pause } from '@tandem/runtime';
import type { DenseIndex, LexicalIndex, LexicalOptions } from '@tandem/search';
import { type InvertedIndex, Scorer } from '@tandem/sparse';
import { bestMatches, denseQuery, denseScoring, type PreparedQuery, lexicalScoring } from '../exact-scoring';
import type { Columns } from './columns';

/** Each weighting has impacts of its own, so only the latest few are kept. */
const MAX_SCORERS = 3;

export function memoryLexicalIndex(index: InvertedIndex, columns: Columns): LexicalIndex {
  const scorers = new Map<string, Scorer>();
  let last: { weighting: LexicalOptions['weighting']; scorer: Scorer } | undefined;
  const prepare = (query: string, { weighting, typos }: LexicalOptions): PreparedQuery => {
    if (last?.weighting === weighting) return { scorer: last.scorer, terms: last.scorer.terms(query, { typos }) };
    const key = JSON.stringify(weighting);
    const scorer = scorers.get(key) ?? new Scorer(index, weighting);
    scorers.delete(key);
    if (scorers.set(key, scorer).size > MAX_SCORERS) scorers.delete(scorers.keys().next().value!);
    last = { weighting, scorer };
    return { scorer, terms: scorer.terms(query, { typos }) };
  };
  return {
    ...lexicalScoring(prepare),
    async topK(queries, k, options) {
      const passing = await columns.select(options.filter);
      return mapYielding(queries, (query) => {
        const { scorer, terms } = prepare(query, options);
        if (!passing?.few) return scorer.topK(terms, k, passing?.has);
        return bestMatches(scorer.scores(terms, passing.few), k);
      });
    },
    async facets(query, fields, size, options) {
      const { scorer, terms } = prepare(query, options);
      return columns.facets(scorer.matches(terms), options.filter, fields, size);
    },
  };
}

export function memoryDenseIndex(held: { index: VectorIndex }, fields: number, columns: Columns): DenseIndex {
  return {
    ...denseScoring(fields, () => held.index),
    async topK(vectors, k, options) {
      const passing = await columns.select(options.filter);
      const lists: Scored[][] = [];
      for (const vector of vectors) {
        if (lists.length) await pause();
        lists.push(...(await held.index.topK([denseQuery(vector, options)], k, passing)));
      }
      return lists;
    },
  };
}
