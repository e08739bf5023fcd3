import type { Document, Filter } from '@tandem/contracts';
import type { VectorIndex } from '@tandem/dense';
import { compileFilter, type DenseIndex, type LexicalIndex, type LexicalOptions } from '@tandem/search';
import { type InvertedIndex, Scorer } from '@tandem/sparse';
import { denseQuery, denseReadings, type Reading, readings } from '../readings';
import { facetOf } from './facets';

type DocumentOf = (id: string) => Document;

/** Each weighting has impacts of its own, so only the latest few are kept. */
const MAX_SCORERS = 3;

function acceptor(filter: Filter | undefined, documentOf: DocumentOf): ((id: string) => boolean) | undefined {
  const passes = filter && compileFilter(filter);
  return passes && ((id) => passes(documentOf(id)));
}

export function memoryLexicalIndex(index: InvertedIndex, documentOf: DocumentOf): LexicalIndex {
  const scorers = new Map<string, Scorer>();
  let last: { weighting: LexicalOptions['weighting']; scorer: Scorer } | undefined;
  const prepare = (query: string, { weighting, typos }: LexicalOptions): Reading => {
    if (last?.weighting === weighting) return { scorer: last.scorer, terms: last.scorer.terms(query, { typos }) };
    const key = JSON.stringify(weighting);
    const scorer = scorers.get(key) ?? new Scorer(index, weighting);
    scorers.delete(key);
    if (scorers.set(key, scorer).size > MAX_SCORERS) scorers.delete(scorers.keys().next().value!);
    last = { weighting, scorer };
    return { scorer, terms: scorer.terms(query, { typos }) };
  };
  return {
    ...readings(prepare),
    async topK(queries, k, options) {
      const accepts = acceptor(options.filter, documentOf);
      return queries.map((query) => {
        const { scorer, terms } = prepare(query, options);
        return scorer.topK(terms, k, accepts);
      });
    },
    async facets(query, fields, size, options) {
      const { scorer, terms } = prepare(query, options);
      const matches = scorer
        .matches(terms)
        .filter(acceptor(options.filter, documentOf) ?? (() => true))
        .map(documentOf);
      return { matched: matches.length, facets: fields.map((field) => facetOf(matches, field, size)) };
    },
  };
}

export function memoryDenseIndex(held: { index: VectorIndex }, fields: number, documentOf: DocumentOf): DenseIndex {
  return {
    ...denseReadings(fields, () => held.index),
    topK: (vectors, k, options) =>
      held.index.topK(
        vectors.map((vector) => denseQuery(vector, options)),
        k,
        acceptor(options.filter, documentOf),
      ),
  };
}
