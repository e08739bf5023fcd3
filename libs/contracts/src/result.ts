import type { Document } from './collection';
import type { Method, Scored } from './search';

/** A range of a text in UTF-16 code units, as `String.prototype.slice` takes it. */
export interface Span {
  start: number;
  end: number;
}

export interface Highlight extends Span {
  field: string;
}

export interface SideExplanation {
  /** Null where the side cannot score the document. */
  score: number | null;
  /** Null where the side's own best documents do not include this one. */
  rank: number | null;
  /** The fused score is the sum over the sides of `weight * normalised`. */
  normalised: number;
  weight: number;
}

export interface TermContribution {
  /** The query's word, and the index term that it matched. */
  word: string;
  term: string;
  idf: number;
  score: number;
  /** The score, shared out among the fields. */
  fields: Record<string, number>;
}

export interface Explanation {
  lexical?: SideExplanation & { terms: TermContribution[] };
  /** `fields` holds each field's cosine, where fields are encoded separately. */
  dense?: SideExplanation & { fields: Record<string, number> };
  fuzzy?: SideExplanation;
  /** `features` has those that set this hit most apart from the other candidates, with what each adds to its score. */
  ranker?: SideExplanation & { features: Record<string, number> };
  rerank?: { score: number; rankBefore: number };
}

export interface Hit extends Scored, Partial<Omit<Document, 'id'>> {
  /** The part of the document that answers the query best. */
  passage?: string;
  highlights?: Highlight[];
  explanation?: Explanation;
}

export interface Facet {
  field: string;
  values: { value: string; count: number }[];
  /** The counts of the values that are not listed, added up. */
  other: number;
  /** The matches that have no value. */
  missing: number;
}

export interface SearchResult {
  hits: Hit[];
  /** How many hits there are on all the pages. */
  total: number;
  method: Method;
  /** The weight of the dense side, for the methods that have one. */
  alpha?: number;
  /** With `explain`, QDAP's probability for each alpha from 0 to 1. */
  distribution?: number[];
  /** The words that were searched in place of ones that no document has. */
  corrections?: { word: string; term: string }[];
  /** With `facets`: how many documents pass the filter and have a word of the query. The facets count those. */
  matched?: number;
  facets?: Facet[];
}
