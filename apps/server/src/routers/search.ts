import {
  fuseRequestSchema,
  LIMITS,
  methodSchema,
  queryTextSchema,
  rankingOptionsSchema,
  searchOptionsSchema,
} from '@tandem/contracts';
import { fuse as fuseLists } from '@tandem/fusion';
import { answerPrompt, checkCitations } from '@tandem/search';
import { z } from 'zod';
import { complete } from '../language-model';
import { inCollection, procedure } from '../trpc';

const MAX_PASSAGES = 20;

const request = inCollection.extend(searchOptionsSchema.shape);

export const search = procedure.input(request.extend({ query: queryTextSchema })).query(async ({ ctx, input }) => {
  const [result] = await (await ctx.catalog.get(input.collection)).search([input.query], input);
  return result;
});

export const searchBatch = procedure
  .input(request.extend({ queries: z.array(queryTextSchema).max(LIMITS.batchQueries) }))
  .query(async ({ ctx, input }) => (await ctx.catalog.get(input.collection)).search(input.queries, input));

export const fuse = procedure.input(fuseRequestSchema).query(({ input }) => ({ hits: fuseLists(input) }));

/** Without a language model, or without passages, `answer` is null and the passages are all there is. */
export const answer = procedure
  .input(
    inCollection.extend({
      ...rankingOptionsSchema.shape,
      method: methodSchema.optional(),
      query: queryTextSchema,
      limit: z.int().min(1).max(MAX_PASSAGES).default(5),
    }),
  )
  .query(async ({ ctx: { catalog, languageModel }, input }) => {
    const collection = await catalog.get(input.collection);
    const [{ hits }] = await collection.search([input.query], { ...input, offset: 0 });
    const passages = hits.map(({ id, score, passage }) => ({ id, score, text: passage! }));
    if (!languageModel || passages.length === 0) return { answer: null, citations: [], rejected: [], passages };
    const text = await complete(languageModel, answerPrompt(input.query, passages));
    return { ...checkCitations(text, passages, collection.language), passages };
  });
