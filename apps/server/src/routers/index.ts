import { router } from '../trpc';
import { collections } from './collections';
import { documents } from './documents';
import { evaluate } from './evaluate';
import { imports } from './imports';
import { judgments } from './judgments';
import { keys } from './keys';
import { feedback, log } from './log';
import { models } from './models';
import { releases } from './releases';
import { runs } from './runs';
import { answer, fuse, search, searchBatch } from './search';

export const appRouter = router({
  answer,
  collections,
  documents,
  evaluate,
  feedback,
  fuse,
  imports,
  judgments,
  keys,
  log,
  models,
  releases,
  runs,
  search,
  searchBatch,
});

export type AppRouter = typeof appRouter;
