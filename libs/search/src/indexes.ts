import type { Scored } from '@tandem/contracts';
import type { VectorIndex } from '@tandem/dense';
import type { InvertedIndex } from '@tandem/sparse';

/** One retriever as the pipeline sees it. It is asynchronous and batched, so that it could live in another engine. */
export interface Index<Query> {
  topK(queries: readonly Query[], k: number): Promise<Scored[][]>;
  /** The true scores of given documents. One that the retriever cannot score is left out. */
  scores(queries: readonly Query[], ids: readonly (readonly string[])[]): Promise<Scored[][]>;
}

export function lexicalIndex(index: InvertedIndex): Index<string> {
  return {
    topK: async (queries, k) => queries.map((query) => index.topK(query, k)),
    scores: async (queries, ids) =>
      queries.map((query, q) => index.scores(query, ids[q]).map((score, i) => ({ id: ids[q][i], score }))),
  };
}

export function denseIndex(index: VectorIndex): Index<Float32Array> {
  return {
    topK: (queries, k) => index.topK(queries, k),
    scores: async (queries, ids) =>
      queries.map((query, q) =>
        ids[q]
          .map((id) => ({ id, score: index.score(query, id) }))
          .filter((hit): hit is Scored => hit.score !== undefined),
      ),
  };
}
