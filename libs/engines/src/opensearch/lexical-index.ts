import type { LexicalIndex, LexicalOptions } from '@tandem/search';
import { type QueryTerm, Scorer } from '@tandem/sparse';
import { bestMatches, lexicalScoring, type PreparedQuery } from '../exact-scoring';
import { best, idsIn, type Json } from './cluster';
import type { RemoteDictionary } from './dictionary';
import type { RecentDocuments } from './recent-documents';
import { type StoredDocuments, termToken } from './stored-documents';
import { facetAggregations, type FacetCounts, facetIn, filterQuery } from './values';

/** OpenSearch's BM25F rounds lengths, and has neither weights under 1 nor a `b` for each field. So it is asked for more. */
const NOMINEES = { factor: 1.5, spare: 20 };
/** OpenSearch allows a query 1,024 clauses, and the filter needs some. */
const MAX_CLAUSES = 500;

export interface Current {
  dictionary: RemoteDictionary;
  recent: RecentDocuments;
}

function keywordQuery(terms: readonly QueryTerm[], { weighting, filter }: LexicalOptions): Json {
  const fields = weighting.fields.flatMap(({ weight }, f) => (weight > 0 ? `text${f}^${Math.max(1, weight)}` : []));
  const kept = terms.toSorted((a, b) => b.weight - a.weight).slice(0, MAX_CLAUSES / (fields.length + 1));
  if (kept.length === 0 || fields.length === 0) return { match_none: {} };
  const must = { combined_fields: { query: kept.map(({ key }) => termToken(key)).join('\n'), fields } };
  return { bool: { must, filter: filter ? filterQuery(filter) : [] } };
}

/** OpenSearch nominates and counts. Tandem scores the nominees as it would in memory, with the whole collection's statistics. */
export function remoteLexicalIndex({ index }: StoredDocuments, current: () => Current): LexicalIndex {
  const prepare = async (query: string, options: LexicalOptions, ids: readonly string[]): Promise<PreparedQuery> => {
    const now = current();
    const [terms, held] = await Promise.all([now.dictionary.terms(query, options), now.recent.indexed(ids)]);
    return { terms, scorer: new Scorer(held, options.weighting, now.dictionary.totals) };
  };
  const shared = lexicalScoring(prepare);
  return {
    ...shared,
    async topK(queries, k, options) {
      const size = Math.ceil(NOMINEES.factor * k) + NOMINEES.spare;
      const searches: Json[] = [];
      for (const query of queries)
        searches.push(best(size, keywordQuery((await prepare(query, options, [])).terms, options)));
      const lists = await shared.scores(queries, (await index.search(searches)).map(idsIn), options);
      return lists.map((list) => bestMatches(list, k));
    },
    async facets(text, fields, size, options) {
      const query = keywordQuery((await prepare(text, options, [])).terms, options);
      const [{ hits, aggregations }] = await index.search<FacetCounts>([
        { size: 0, track_total_hits: true, query, aggs: facetAggregations(fields, size) },
      ]);
      return {
        matched: hits.total.value,
        facets: fields.map((field) => facetIn(aggregations, field, hits.total.value)),
      };
    },
  };
}
