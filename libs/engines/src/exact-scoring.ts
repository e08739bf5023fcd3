// What both engines do alike, once the documents that are asked about are in an index in memory.
import { byRank, type Scored } from '@tandem/contracts';
import { aggregatorFor, type DenseQuery, type VectorIndex } from '@tandem/dense';
import { pause } from '@tandem/runtime';
import type { DenseIndex, DenseOptions, LexicalIndex, LexicalOptions } from '@tandem/search';
import { locate, type Occurrence, occurrences, type QueryTerm, type Scorer } from '@tandem/sparse';

/** A query's terms, and a scorer over at least the documents that were asked about. */
export interface PreparedQuery {
  terms: QueryTerm[];
  scorer: Scorer;
}

export function bestMatches(scored: Scored[], k: number): Scored[] {
  return scored
    .filter(({ score }) => score > 0)
    .sort(byRank)
    .slice(0, k);
}

export function lexicalScoring(
  prepare: (query: string, options: LexicalOptions, ids: readonly string[]) => PreparedQuery | Promise<PreparedQuery>,
): Omit<LexicalIndex, 'topK' | 'facets'> {
  return {
    async scores(queries, ids, options) {
      const lists: Scored[][] = [];
      for (const [i, query] of queries.entries()) {
        if (i > 0) await pause();
        const { scorer, terms } = await prepare(query, options, ids[i]);
        lists.push(scorer.scores(terms, ids[i]));
      }
      return lists;
    },
    corrections: async (query, options) =>
      (await prepare(query, options, [])).terms
        .filter(({ isCorrection }) => isCorrection)
        .map(({ word, term }) => ({ word, term })),
    async explain(query, ids, options) {
      const { scorer, terms } = await prepare(query, options, ids);
      return scorer.explain(terms, ids);
    },
    async matches(query, ids, options) {
      const { scorer, terms } = await prepare(query, options, ids);
      return locate(scorer.index, terms, ids);
    },
    async occurrences(query, texts, options) {
      const {
        scorer: { index },
        terms,
      } = await prepare(
        query,
        options,
        texts.map(({ id }) => id),
      );
      const found: Occurrence[][] = [];
      for (const { id, text } of texts) {
        const ordinal = index.ordinals.get(id);
        found.push(ordinal === undefined ? [] : await occurrences(text, index.languageAt(ordinal), terms));
      }
      return found;
    },
  };
}

export function denseQuery(vector: Float32Array, { aggregation, searched, mixer }: DenseOptions): DenseQuery {
  return { vector, aggregate: aggregatorFor(aggregation, searched, vector, mixer) };
}

export function denseScoring(
  fields: number,
  holding: (ids: readonly string[]) => VectorIndex | Promise<VectorIndex>,
): Omit<DenseIndex, 'topK'> {
  const slots = Array.from({ length: fields }, (_, f) => f + 1);
  return {
    async scores(vectors, ids, options) {
      const lists: Scored[][] = [];
      for (const [i, vector] of vectors.entries()) {
        if (i > 0) await pause();
        lists.push((await holding(ids[i])).scores(denseQuery(vector, options), ids[i]));
      }
      return lists;
    },
    async features(vector, ids, leastChunks) {
      const index = await holding(ids);
      return ids.map((id) => ({
        chunks: index.chunks(vector, id, leastChunks),
        fields: slots.map((slot) => index.cosine(vector, id, slot)),
      }));
    },
  };
}
