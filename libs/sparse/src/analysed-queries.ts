import { LRUCache } from 'lru-cache';
import type { QueryTerm } from './query-terms';

const CACHE_BYTES = 4 * 2 ** 20;
/** About what an entry or a term takes, besides its text. */
const OBJECT_BYTES = 200;

/** The terms of the latest queries. A search asks about its queries several times, and a correction is dear. */
export function analysedQueries(): LRUCache<string, QueryTerm[]> {
  return new LRUCache({
    maxSize: CACHE_BYTES,
    sizeCalculation: (terms, query) =>
      terms.reduce((bytes, { key }) => bytes + OBJECT_BYTES + 2 * key.length, OBJECT_BYTES + 2 * query.length),
  });
}
