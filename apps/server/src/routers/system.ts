import { operator, router } from '../trpc';

export const system = router({
  traffic: operator.query(({ ctx }) => ({ ...ctx.telemetry.traffic(), memoryBytes: process.memoryUsage.rss() })),
  queues: operator.query(async ({ ctx }) => (await ctx.jobs()).counts()),
  trainers: operator.query(({ ctx }) => ctx.store.trainers.list()),
});
