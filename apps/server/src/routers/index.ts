import { router } from '../trpc';
import { collections } from './collections';
import { documents } from './documents';
import { evaluate } from './evaluate';
import { imports } from './imports';
import { judgments } from './judgments';
import { models } from './models';
import { releases } from './releases';
import { runs } from './runs';
import { answer, fuse, search, searchBatch } from './search';

export const appRouter = router({
  answer,
  collections,
  documents,
  evaluate,
  fuse,
  imports,
  judgments,
  models,
  releases,
  runs,
  search,
  searchBatch,
});

export type AppRouter = typeof appRouter;
