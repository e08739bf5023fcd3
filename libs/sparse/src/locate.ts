import type { Matches } from '@tandem/contracts';
import type { InvertedIndex } from './inverted-index';
import type { QueryTerm } from './query-terms';

/** A set of words fits in the bits of one number. Of a longer query, the rarest are kept. */
const MAX_WORDS = 32;
/** Only this many words of a field are read, which bounds a query's time however long the documents are. */
const MAX_FIELD_WORDS = 2000;

/** For each term number, the query word that it is, from 1. It is all zeros between calls. */
let wordOfTerm = new Uint8Array(0);

/** Where a query's words stand in each of some documents. A word's forms in several languages count as one. */
export function locate(index: InvertedIndex, terms: readonly QueryTerm[], ids: readonly string[]): Matches {
  const { postings, fields } = index;
  if (wordOfTerm.length < postings.terms.length) wordOfTerm = new Uint8Array(2 * postings.terms.length);
  const words: Matches['words'] = [];
  const sequence: number[] = [];
  const wordOfKey = new Map<string, number>();
  const weights = [
    ...new Map(
      terms.filter(({ position }) => position !== undefined).map(({ term, weight }) => [term, weight]),
    ).values(),
  ];
  const leastWeight = weights.length > MAX_WORDS ? weights.sort((a, b) => b - a)[MAX_WORDS - 1] : 0;
  for (const { key, term, weight, position } of terms) {
    if (position === undefined || weight < leastWeight) continue;
    const known = sequence[position] ?? wordOfKey.get(key) ?? -1;
    if (known < 0 && words.length === MAX_WORDS) continue;
    sequence[position] = known < 0 ? words.push({ term, weight }) - 1 : known;
    wordOfKey.set(key, sequence[position]);
  }
  const marked: number[] = [];
  for (const [key, word] of wordOfKey) {
    const number = postings.numberOf(key);
    if (number === undefined) continue;
    wordOfTerm[number] = word + 1;
    marked.push(number);
  }

  const documents = ids.map((id) => {
    const ordinal = index.ordinals.get(id);
    if (ordinal === undefined) return fields.map(() => ({ length: 0, places: [], words: [] }));
    const text = index.forward.of(ordinal);
    let start = 0;
    return index.lengthsAt(ordinal).map((length) => {
      const found = { length, places: [] as number[], words: [] as number[] };
      for (let place = 0, end = Math.min(length, MAX_FIELD_WORDS); place < end; place++) {
        const word = wordOfTerm[text[start + place]];
        if (word === 0) continue;
        found.places.push(place);
        found.words.push(word - 1);
      }
      start += length;
      return found;
    });
  });
  for (const number of marked) wordOfTerm[number] = 0;
  return { words, sequence: Array.from(sequence, (word) => word ?? -1), documents };
}
