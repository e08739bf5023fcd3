import { dbsfFixed } from '@tandem/fusion';
import { z } from 'zod';
import { blended } from './fusers';
import type { MethodModule } from './method';

const rangeSchema = z.tuple([z.number(), z.number()]);
const schema = z.object({ dense: rangeSchema, lexical: rangeSchema });

/** Each side's scores that map to 0 and 1. */
export type ScoreRanges = z.infer<typeof schema>;

export const UNTUNED_RANGES: ScoreRanges = { dense: [0.2, 1], lexical: [0, 30] };

/** DBSF with one range for each side, so that a search which found nothing good gets no high score. */
export const dbsfFixedMethod: MethodModule<ScoreRanges> = {
  needsEncoder: true,
  state: { schema, initial: UNTUNED_RANGES },
  load: async (ranges) => ({ fuse: (retrieval) => blended(retrieval, (candidates) => dbsfFixed(candidates, ranges)) }),
};
