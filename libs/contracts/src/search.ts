import { z } from 'zod';
import { filterSchema } from './filter';
import { LIMITS } from './limits';

export const METHODS = [
  'bm25',
  'dense',
  'static',
  'rrf',
  'dbsf',
  'dbsf-fixed',
  'dbsf-plus',
  'leser',
  'qdap-s',
  'qdap-l',
  'ranker',
] as const;
export const methodSchema = z.enum(METHODS);
export type Method = z.infer<typeof methodSchema>;

/** The oracle reads the judgments, so it is never served. `ranker-no-memory` is `ranker` with `memory` off. */
export const evaluatedMethodSchema = z.enum([...METHODS, 'ranker-no-memory', 'oracle']);
export type EvaluatedMethod = z.infer<typeof evaluatedMethodSchema>;

/** How a document's dense score comes from its vectors. All but `concat` need the fields encoded separately. */
export const AGGREGATIONS = ['concat', 'max', 'linear', 'attention'] as const;
export const aggregationSchema = z.enum(AGGREGATIONS);
export type Aggregation = z.infer<typeof aggregationSchema>;

export const NORMALISATIONS = ['min-max', 'theoretical', 'rank'] as const;
export type Normalisation = (typeof NORMALISATIONS)[number];

const rerankSchema = z.strictObject({
  depth: z.int().min(1).max(LIMITS.rerankDepth).default(20),
  /** The fields that the cross-encoder reads, in order. */
  fields: z.array(z.string()).min(1).max(LIMITS.fields).optional(),
});

/** What decides the order of hits, besides the method. Whatever is left out is as the release has it. */
export const rankingOptionsSchema = z.object({
  /** The weight of the dense side in `static` and `leser`. */
  alpha: z.number().min(0).max(1).optional(),
  normalisation: z.enum(NORMALISATIONS).optional(),
  /** BM25F's weight for each field named, or `concat` for plain BM25. A weight of 0 also drops the field's own vectors. */
  fieldWeights: z.union([z.record(z.string(), z.number().min(0).max(1000)), z.literal('concat')]).optional(),
  aggregation: aggregationSchema.optional(),
  typos: z.boolean().optional(),
  /** False ranks without the judgment memory. */
  memory: z.boolean().optional(),
  filter: filterSchema.optional(),
  rerank: z
    .preprocess(
      (value: boolean | z.input<typeof rerankSchema>) => (value === true ? {} : value || undefined),
      rerankSchema.optional(),
    )
    .optional(),
  /** Keeps only the best hit of each group. */
  collapse: z.boolean().optional(),
  /** How many documents each retriever brings. */
  depth: z.int().min(1).max(LIMITS.hits).optional(),
});
export type RankingOptions = z.infer<typeof rankingOptionsSchema>;

export const searchOptionsSchema = rankingOptionsSchema.extend({
  method: methodSchema.optional(),
  limit: z.int().min(1).max(LIMITS.hits).default(10),
  offset: z
    .int()
    .min(0)
    .max(2 * LIMITS.hits)
    .default(0),
  /** False returns only ids and scores. */
  content: z.boolean().optional(),
  highlight: z.boolean().optional(),
  explain: z.boolean().optional(),
  facets: z.array(z.string().max(LIMITS.queryCharacters)).max(LIMITS.facets).optional(),
  facetSize: z.int().min(1).max(1000).optional(),
});
export type SearchOptions = z.infer<typeof searchOptionsSchema> & {
  /** Leaves the document out of each hit, and keeps its passage. */
  passagesOnly?: boolean;
  /** Is told the characters of JSON in each part of the results as it is made, and may throw to end the search. */
  onOutput?: (characters: number) => void;
};

export interface Scored {
  id: string;
  score: number;
}

/** UTF-16 sorts surrogates before U+E000..U+FFFF. In code points, as in UTF-8, they come after. */
function codePointRank(unit: number): number {
  return unit >= 0xd800 && unit < 0xe000 ? unit + 0x10000 : unit;
}

/** Greater ids first, by their UTF-8 bytes: how trec_eval breaks ties. */
export function byIdDescending(a: string, b: string): number {
  for (let i = 0; i < a.length && i < b.length; i++) {
    const difference = codePointRank(b.charCodeAt(i)) - codePointRank(a.charCodeAt(i));
    if (difference) return difference;
  }
  return b.length - a.length;
}

/** The one order of results. It is trec_eval's, so what is served is what is measured. */
export function byRank(a: Scored, b: Scored): number {
  return b.score - a.score || byIdDescending(a.id, b.id);
}

export function idsOf(items: readonly { id: string }[]): string[] {
  return items.map(({ id }) => id);
}

/** Rescored hits in their new order, and then the rest in their old one, each scoring one less than the last. */
export function followedBy(rescored: readonly Scored[], rest: readonly Scored[]): Scored[] {
  const head = rescored.toSorted(byRank);
  return [...head, ...rest.map(({ id }, i) => ({ id, score: head.at(-1)!.score - 1 - i }))];
}
