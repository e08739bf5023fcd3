import { availableParallelism, hostname } from 'node:os';
import type { Services } from '@tandem/contracts';
import { openEngine } from '@tandem/engines';
import { type JobData, Jobs, QUEUES } from '@tandem/jobs';
import { logFailure, logger, packageFile, repeat } from '@tandem/runtime';
import { openStore, type Store } from '@tandem/store';

const SWEEP_MS = 300;
const ANNOUNCE_MS = 5000;
const COLLECT_MS = 600_000;
/** A run is stored a moment before its flow is queued. */
const LOST_AFTER_MS = 30_000;
const MAX_STALLS = 5;
/** A job whose trainer has been silent for this long goes to another. */
const LOCK_MS = (Number(process.env.TANDEM_LOCK_SECONDS) || 30) * 1000;

/** PostgreSQL says what is left to do, so work that the queue never got, or lost, does not wait for ever. */
async function sweep(store: Store, jobs: Jobs): Promise<void> {
  for (const space of await store.spaces.behind()) await jobs.startIndexing(space.id);
  for (const id of await store.spaces.unchecked()) await jobs.startIndexing(id);
  for (const run of await store.runs.active()) {
    if (Date.now() - run.updatedAt.getTime() < LOST_AFTER_MS || (await jobs.carries(run.id, run.kind))) continue;
    await store.runs.end(
      run.id,
      'failed',
      `The queue lost the run. ${run.kind === 'tune' ? 'Tune' : 'Configure'} again.`,
    );
  }
}

async function recordFailure(store: Store, { runId, spaceId }: JobData, name: string, error: Error): Promise<void> {
  if (runId) await store.runs.end(runId, 'failed', `The ${name} step failed. ${error.message}`);
  else if (spaceId) await store.spaces.markFailed(spaceId, error.message);
}

/** Takes jobs from both queues until it is closed. */
export async function startTrainer(services: Services): Promise<{ close(): Promise<void> }> {
  const store = await openStore(services);
  const jobs = await Jobs.open(services, store.installation);
  const engine = await openEngine(services, store.installation);
  const name = `${hostname()}, process ${process.pid}`;
  const announce = (): Promise<void> => store.trainers.announce(name, availableParallelism());
  await announce();
  const workers = QUEUES.map((queue) =>
    jobs
      .work(queue, packageFile('dist/job-processor.js'), {
        lockDuration: LOCK_MS,
        stalledInterval: LOCK_MS / 2,
        maxStalledCount: MAX_STALLS,
        workerForkOptions: { env: { ...process.env, TANDEM_SERVICES: JSON.stringify(services) } },
      })
      .on('active', ({ name: job, id }) => logger().info({ job, id }, 'job'))
      .on('failed', (job, error) => {
        if (error.name !== 'UnrecoverableError')
          logger().error({ job: job?.name, id: job?.id, err: error }, 'A job failed');
        if (job?.finishedOn) recordFailure(store, job.data, job.name, error).catch(logFailure('record a failure'));
      }),
  );
  const stops = [
    repeat(SWEEP_MS, () => sweep(store, jobs), logFailure('look for work')),
    repeat(COLLECT_MS, store.collectArtifacts, logFailure('delete unused artifacts')),
    repeat(COLLECT_MS, () => engine.collect(store.indexes.inUse), logFailure('delete unused indexes')),
    repeat(ANNOUNCE_MS, announce, logFailure('announce the trainer')),
  ];
  return {
    async close() {
      await Promise.all(stops.map((stop) => stop()));
      await store.trainers.withdraw(name).catch(() => {});
      // A cancelled job hands itself back to the queue, for another trainer or the next start.
      const closing = workers.map((worker) => worker.close());
      for (const worker of workers) worker.cancelAllJobs('The trainer is stopping.');
      await Promise.all(closing);
      await Promise.all([jobs.close(), engine.close()]);
      await store.close();
    },
  };
}
