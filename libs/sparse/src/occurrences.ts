import type { Span } from '@tandem/contracts';
import { forEachYielding } from '@tandem/runtime';
import type { Language } from './language';
import type { QueryTerm } from './query-terms';
import { forEachToken, piecesOf } from './tokens';

/** A text is read no further once this many have been found. */
const MAX_OCCURRENCES = 100_000;

export interface Occurrence extends Span {
  term: QueryTerm;
}

/** Where a query's terms stand in a text, as ranges of the original. They may overlap. */
export async function occurrences(
  text: string,
  language: Language,
  terms: readonly QueryTerm[],
): Promise<Occurrence[]> {
  const byKey = new Map(terms.map((term) => [term.key, term]));
  const found: Occurrence[] = [];
  await forEachYielding(piecesOf(text), ({ piece, offset }) => {
    if (found.length >= MAX_OCCURRENCES) return;
    forEachToken(piece, (kind, start, end) => {
      const term = byKey.get(language.term(kind, piece.slice(start, end)).key);
      if (term) found.push({ start: offset + start, end: offset + end, term });
    });
  });
  return found;
}
