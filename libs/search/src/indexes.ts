import type { Aggregation, Document, Facet, Filter, Matches, Scored, Span, TermContribution } from '@tandem/contracts';
import type { FieldMixer } from '@tandem/dense';
import type { Occurrence, Weighting } from '@tandem/sparse';

/** One retriever as the pipeline sees it. It is asynchronous and batched, so that it could live in another engine. */
export interface Index<Query, Options> {
  topK(queries: readonly Query[], k: number, options: Options): Promise<Scored[][]>;
  /** The true scores of given documents. One that the retriever cannot score is left out. */
  scores(queries: readonly Query[], ids: readonly (readonly string[])[], options: Options): Promise<Scored[][]>;
}

export interface LexicalOptions {
  weighting: Weighting;
  typos: boolean;
  filter?: Filter;
}

export interface LexicalIndex extends Index<string, LexicalOptions> {
  corrections(query: string, options: LexicalOptions): Promise<{ word: string; term: string }[]>;
  explain(query: string, ids: readonly string[], options: LexicalOptions): Promise<TermContribution[][]>;
  matches(query: string, ids: readonly string[], options: LexicalOptions): Promise<Matches>;
  /** Where the query's terms stand in texts, each analysed as its document is. */
  occurrences(
    query: string,
    texts: readonly { id: string; text: string }[],
    options: LexicalOptions,
  ): Promise<Occurrence[][]>;
  /** Counts over the documents that pass the filter and have a term of the query. */
  facets(
    query: string,
    fields: readonly string[],
    size: number,
    options: LexicalOptions,
  ): Promise<{ matched: number; facets: Facet[] }>;
}

export interface DenseOptions {
  aggregation: Aggregation;
  /** For each field, whether its own vectors count. */
  searched: boolean[];
  mixer?: FieldMixer;
  filter?: Filter;
}

export interface DenseFeatures {
  /** The chunks of the whole text. */
  chunks: (Span & { cosine: number })[];
  /** Each field's cosine, which is NaN where it has no vector. */
  fields: number[];
}

export interface DenseIndex extends Index<Float32Array, DenseOptions> {
  /** `leastChunks` spares the work for a text with fewer, which then has none. */
  features(query: Float32Array, ids: readonly string[], leastChunks?: number): Promise<DenseFeatures[]>;
}

/** Undefined for a document that has been deleted. */
export type DocumentLookUp = (ids: readonly string[]) => Promise<(Document | undefined)[]>;
