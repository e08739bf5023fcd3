import type { AnyTRPCProcedure } from '@trpc/server';
import type { z } from 'zod';
import { router } from '../trpc';
import { collections } from './collections';
import { configure } from './configure';
import { documents } from './documents';
import { evaluate } from './evaluate';
import { files } from './files';
import { imports } from './imports';
import { judgments } from './judgments';
import { keys } from './keys';
import { feedback, log } from './log';
import { models } from './models';
import { releases } from './releases';
import { runs } from './runs';
import { answer, fuse, search, searchBatch } from './search';
import { system } from './system';

export const appRouter = router({
  answer,
  collections,
  configure,
  documents,
  evaluate,
  feedback,
  files,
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
  system,
});

export type AppRouter = typeof appRouter;

export const procedures = appRouter._def.procedures as unknown as Record<string, AnyTRPCProcedure>;

export function inputsOf(path: string): z.ZodType[] {
  return procedures[path]._def.inputs as z.ZodType[];
}
