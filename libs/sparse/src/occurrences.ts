import type { Span } from '@tandem/contracts';
import type { Language } from './language';
import type { QueryTerm } from './query-terms';
import { forEachToken } from './tokens';

export interface Occurrence extends Span {
  term: QueryTerm;
}

/** Where a query's terms stand in a text, as ranges of the original. They may overlap. */
export function occurrences(text: string, language: Language, terms: readonly QueryTerm[]): Occurrence[] {
  const byKey = new Map(terms.map((term) => [term.key, term]));
  const found: Occurrence[] = [];
  forEachToken(text, (kind, start, end) => {
    const term = byKey.get(language.term(kind, text.slice(start, end)).key);
    if (term) found.push({ start, end, term });
  });
  return found;
}
