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
import { complete } from '@tandem/store';
import { z } from 'zod';

import { inCollection, requireScope, SHARED, reader } from '../trpc';

const MAX_PASSAGES = 20;

const request = inCollection.extend(searchOptionsSchema.shape);

export const search = reader
  .input(
    request.extend({
      query: queryTextSchema,
      /** Searches a release other than the live one. Loading it takes a moment and memory, so it needs the write scope. */
      release: z.int32().optional(),
      /** False keeps the search out of the query log. */
      log: z.boolean().optional(),
    }),
  )
  .query(async ({ ctx, input }) => {
    if (input.release !== undefined) requireScope(ctx.caller, 'write');
    const collection = await ctx.catalog.get(input.collection);
    const [result] = await collection.search([input.query], input, input.release);
    if (collection.isLogged && input.log !== false && input.offset === 0) ctx.log.record(collection.id, input.query);
    return result;
  });

export const searchBatch = reader
  .input(request.extend({ queries: z.array(queryTextSchema).max(LIMITS.batchQueries) }))
  .query(async ({ ctx, input }) => (await ctx.catalog.get(input.collection)).search(input.queries, input));

export const fuse = reader
  .meta(SHARED)
  .input(fuseRequestSchema)
  .query(({ input }) => ({ hits: fuseLists(input) }));

/** Without a language model, or without passages, `answer` is null and the passages are all there is. */
export const answer = reader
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
