import { z } from 'zod';
import { LIMITS } from './limits';

const HITS_PER_LIST = 10_000;
const score = z.number().min(-1e100, { abort: true }).max(1e100, { abort: true });

const listSchema = z.strictObject({
  hits: z.array(z.object({ id: z.string().max(LIMITS.queryCharacters), score })).max(HITS_PER_LIST),
  weight: score.min(0).default(1),
  /** Set this for distances. */
  lowerIsBetter: z.boolean().optional(),
  /** For `dbsf-fixed`: the retriever's usual lowest and highest scores. */
  range: z
    .tuple([score, score])
    .refine(([low, high]) => low < high, 'must go from low to high')
    .optional(),
  /** For `theoretical`: the worst score that the retriever could give. */
  min: score.optional(),
});

export const fuseRequestSchema = z.strictObject({
  lists: z.array(listSchema).min(1).max(LIMITS.fusedLists),
  method: z.enum(['rrf', 'dbsf', 'dbsf-fixed', 'min-max', 'theoretical']).default('rrf'),
  limit: z.int().min(1).max(HITS_PER_LIST).default(10),
});
export type FuseRequest = z.infer<typeof fuseRequestSchema>;
