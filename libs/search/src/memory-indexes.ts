import type { Document, Filter } from '@tandem/contracts';
import { aggregatorFor, type DenseQuery, type VectorIndex } from '@tandem/dense';
import { type InvertedIndex, locate, occurrences, type QueryTerm, Scorer } from '@tandem/sparse';
import { facetOf } from './facets';
import { compileFilter } from './filter';
import type { DenseIndex, DenseOptions, LexicalIndex, LexicalOptions } from './indexes';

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
  const prepare = (query: string, { weighting, typos }: LexicalOptions): { scorer: Scorer; terms: QueryTerm[] } => {
    if (last?.weighting === weighting) return { scorer: last.scorer, terms: last.scorer.terms(query, { typos }) };
    const key = JSON.stringify(weighting);
    const scorer = scorers.get(key) ?? new Scorer(index, weighting);
    scorers.delete(key);
    if (scorers.set(key, scorer).size > MAX_SCORERS) scorers.delete(scorers.keys().next().value!);
    last = { weighting, scorer };
    return { scorer, terms: scorer.terms(query, { typos }) };
  };
  return {
    async topK(queries, k, options) {
      const accepts = acceptor(options.filter, documentOf);
      return queries.map((query) => {
        const { scorer, terms } = prepare(query, options);
        return scorer.topK(terms, k, accepts);
      });
    },
    scores: async (queries, ids, options) =>
      queries.map((query, i) => {
        const { scorer, terms } = prepare(query, options);
        return scorer.scores(terms, ids[i]);
      }),
    corrections: async (query, options) =>
      prepare(query, options).terms.flatMap(({ word, term, isCorrection }) => (isCorrection ? { word, term } : [])),
    async explain(query, ids, options) {
      const { scorer, terms } = prepare(query, options);
      return scorer.explain(terms, ids);
    },
    matches: async (query, ids, options) => locate(index, prepare(query, options).terms, ids),
    async occurrences(query, texts, options) {
      const { terms } = prepare(query, options);
      return texts.map(({ id, text }) =>
        index.ordinals.has(id) ? occurrences(text, index.languageAt(index.ordinals.get(id)!), terms) : [],
      );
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
  const slots = Array.from({ length: fields }, (_, f) => f + 1);
  const queryOf = (vector: Float32Array, { aggregation, searched, mixer }: DenseOptions): DenseQuery => ({
    vector,
    aggregate: aggregatorFor(aggregation, searched, vector, mixer),
  });
  return {
    topK: (vectors, k, options) =>
      held.index.topK(
        vectors.map((vector) => queryOf(vector, options)),
        k,
        acceptor(options.filter, documentOf),
      ),
    scores: async (vectors, ids, options) =>
      vectors.map((vector, i) => held.index.scores(queryOf(vector, options), ids[i])),
    features: async (vector, ids, leastChunks) =>
      ids.map((id) => ({
        chunks: held.index.chunks(vector, id, leastChunks),
        fields: slots.map((slot) => held.index.cosine(vector, id, slot)),
      })),
  };
}
