/** Where a query's words stand in one field. Stop words take no place. */
export interface FieldMatches {
  length: number;
  /** Ascending. */
  places: number[];
  /** The query word at each of those places. */
  words: number[];
}

/** What the lexical index knows of a query and some documents, beyond their scores. */
export interface Matches {
  /** The query's different words, at most 32, each with its idf. */
  words: { term: string; weight: number }[];
  /** The query, as indexes into `words`. A word that is not among them is -1. */
  sequence: number[];
  /** By document, then field. */
  documents: FieldMatches[][];
}
