import {
  evaluatedMethodSchema,
  learnedQueries,
  rankingOptionsSchema,
  splitSchema,
  TandemError,
} from '@tandem/contracts';
import { DEFAULT_METRICS, meanMetrics, metric, splitQueries } from '@tandem/evaluation';
import { sampleOf } from '@tandem/lists';
import { pause } from '@tandem/runtime';
import { rankJudged, usualMethods } from '@tandem/search';
import { awaitVectors } from '@tandem/store';
import { z } from 'zod';
import { inCollection, writer } from '../trpc';

const input = inCollection.extend({
  ...rankingOptionsSchema.shape,
  split: splitSchema.optional(),
  /** Scores only this many queries, evenly spread over the split. */
  sample: z.int().positive().optional(),
  methods: z.array(evaluatedMethodSchema).min(1).max(evaluatedMethodSchema.options.length).optional(),
  metrics: z.array(z.string()).min(1).max(32).default(DEFAULT_METRICS),
  release: z.int32().optional(),
});

/** Scores a release on a split: by default every method of the live release, on test, or on dev if test is empty. */
export const evaluate = writer.input(input).query(async ({ ctx: { store, catalog }, input, signal }) => {
  input.metrics.forEach((name) => metric(name));
  const collection = await store.collections.named(input.collection);
  const spec = await store.releases.spec(collection.id, input.release ?? collection.live);
  const splits = splitQueries(await store.judgments.judged(collection.id), await learnedQueries(store.artifacts, spec));
  const split = input.split ?? (['test', 'dev', 'train'] as const).find((name) => splits[name].length);
  if (!split || splits[split].length === 0) {
    throw new TandemError(
      'PRECONDITION_FAILED',
      `"${collection.name}" has no judgments${split ? ` in the ${split} split` : ''}.`,
    );
  }
  if (input.methods?.join() !== 'bm25') await awaitVectors(store, collection, spec, signal);

  return (await catalog.synced(collection.name)).use(async (searcher, release) => {
    const names = input.methods ?? usualMethods(searcher);
    const queries = sampleOf(splits[split], input.sample ?? Infinity);
    const rankings = await rankJudged(searcher, queries, names, {
      ...input,
      afterBatch: async () => {
        await pause();
        signal?.throwIfAborted();
      },
    });
    const methods = Object.fromEntries(names.map((name) => [name, meanMetrics(rankings[name], input.metrics)]));
    return { methods, split, queries: queries.length, release, method: searcher.parts.methods.served };
  }, input.release);
});
