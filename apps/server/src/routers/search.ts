import {
  fuseRequestSchema,
  LIMITS,
  methodSchema,
  queryTextSchema,
  rankingOptionsSchema,
  searchOptionsSchema,
} from '@tandem/contracts';
import { fuseInTurns } from '@tandem/fusion';
import { answerPrompt, checkCitations, complete } from '@tandem/language-model';
import { z } from 'zod';
import type { LiveCollection } from '../live-collection';
import { type Context, inCollection, requireScope, SHARED, reader } from '../trpc';

const MAX_PASSAGES = 20;

const request = inCollection.extend(searchOptionsSchema.shape);

const searcher = reader.meta({ countsResponse: true });

/** Waits behind the key's other searches, and counts the results against the response's limit as they are made. */
function searchInLine(
  { ticket }: Context,
  collection: LiveCollection,
  ...[texts, options, release]: Parameters<LiveCollection['search']>
): ReturnType<LiveCollection['search']> {
  return ticket.inLine(texts.length > 1 ? 'bulk' : 'single', () =>
    collection.search(texts, { ...options, onOutput: ticket.countResponse }, release),
  );
}

export const search = searcher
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
    const [result] = await searchInLine(ctx, collection, [input.query], input, input.release);
    if (collection.isLogged && input.log !== false && input.offset === 0) ctx.log.record(collection.id, input.query);
    return result;
  });

export const searchBatch = searcher
  .input(request.extend({ queries: z.array(queryTextSchema).max(LIMITS.batchQueries) }))
  .query(async ({ ctx, input }) => searchInLine(ctx, await ctx.catalog.get(input.collection), input.queries, input));

export const fuse = reader
  .meta(SHARED)
  .input(fuseRequestSchema)
  .query(async ({ ctx, input }) => ({ hits: await ctx.ticket.inLine('bulk', () => fuseInTurns(input)) }));

/** Without a language model, or without passages, `answer` is null and the passages are all there is. */
export const answer = searcher
  .input(
    inCollection.extend({
      ...rankingOptionsSchema.shape,
      method: methodSchema.optional(),
      query: queryTextSchema,
      limit: z.int().min(1).max(MAX_PASSAGES).default(5),
    }),
  )
  .query(async ({ ctx, input }) => {
    const { catalog, languageModel } = ctx;
    const collection = await catalog.get(input.collection);
    const [{ hits }] = await searchInLine(ctx, collection, [input.query], { ...input, offset: 0, passagesOnly: true });
    const passages = hits.map(({ id, score, passage }) => ({ id, score, text: passage! }));
    if (!languageModel || passages.length === 0) return { answer: null, citations: [], rejected: [], passages };
    const text = await complete(languageModel, answerPrompt(input.query, passages));
    const language = await collection.use(async ({ spec }) => spec.lexical.language);
    return { ...checkCitations(text, passages, language), passages };
  });
