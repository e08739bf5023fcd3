import { LIMITS, queryTextSchema, searchOptionsSchema } from '@tandem/contracts';
import { z } from 'zod';
import { inCollection, procedure } from '../trpc';

const request = inCollection.extend(searchOptionsSchema.shape);

export const search = procedure.input(request.extend({ query: queryTextSchema })).query(async ({ ctx, input }) => {
  const [result] = await (await ctx.catalog.get(input.collection)).search([input.query], input);
  return result;
});

export const searchBatch = procedure
  .input(request.extend({ queries: z.array(queryTextSchema).max(LIMITS.batchQueries) }))
  .query(async ({ ctx, input }) => (await ctx.catalog.get(input.collection)).search(input.queries, input));
