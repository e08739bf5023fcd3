import { z } from 'zod';
import { LIMITS } from './limits';

export const METHODS = ['bm25', 'dense', 'static', 'rrf', 'qdap-s', 'qdap-l'] as const;
export const methodSchema = z.enum(METHODS);
export type Method = z.infer<typeof methodSchema>;

/** The oracle reads the judgments, so it can be evaluated but never served. */
export const evaluatedMethodSchema = z.enum([...METHODS, 'oracle']);
export type EvaluatedMethod = z.infer<typeof evaluatedMethodSchema>;

export const searchOptionsSchema = z.object({
  method: methodSchema.optional(),
  /** The weight of the dense side in `static`. */
  alpha: z.number().min(0).max(1).optional(),
  limit: z.int().min(1).max(LIMITS.hits).default(10),
  offset: z.int().min(0).max(LIMITS.hits).default(0),
});
export type SearchOptions = z.infer<typeof searchOptionsSchema>;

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
