import { messageOf, packageFile, repeat, type Services } from '@tandem/contracts';
import { type JobData, Jobs, QUEUES } from '@tandem/jobs';
import { openStore, type Store } from '@tandem/store';

const SWEEP_MS = 300;
const COLLECT_MS = 600_000;
/** A run is stored a moment before its flow is queued. */
const LOST_AFTER_MS = 30_000;
const MAX_STALLS = 5;
/** A job whose trainer has been silent for this long goes to another. */
const LOCK_MS = (Number(process.env.TANDEM_LOCK_SECONDS) || 30) * 1000;

/** PostgreSQL says what is left to do, so work that the queue never got, or lost, does not wait for ever. */
async function sweep(store: Store, jobs: Jobs): Promise<void> {
  for (const space of await store.spaces.behind()) await jobs.startIndexing(space.id);
  for (const run of await store.runs.active()) {
    if (Date.now() - run.updatedAt.getTime() < LOST_AFTER_MS || (await jobs.carries(run.id))) continue;
    await store.runs.end(run.id, 'failed', 'The queue lost the run. Tune again.');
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
  const logError = (error: unknown): void => console.error(`Trainer error: ${messageOf(error)}`);
  const workers = QUEUES.map((queue) =>
    jobs
      .work(queue, packageFile('dist/job-processor.js'), {
        lockDuration: LOCK_MS,
        stalledInterval: LOCK_MS / 2,
        maxStalledCount: MAX_STALLS,
        workerForkOptions: { env: { ...process.env, TANDEM_SERVICES: JSON.stringify(services) } },
      })
      .on('failed', (job, error) => {
        if (job?.finishedOn) recordFailure(store, job.data, job.name, error).catch(logError);
      }),
  );
  const stopCollecting = repeat(COLLECT_MS, store.collectArtifacts, logError);
  const stopSweeping = repeat(SWEEP_MS, () => sweep(store, jobs), logError);
  return {
    async close() {
      await Promise.all([stopSweeping(), stopCollecting()]);
      // A cancelled job hands itself back to the queue, for another trainer or the next start.
      const closing = workers.map((worker) => worker.close());
      for (const worker of workers) worker.cancelAllJobs('The trainer is stopping.');
      await Promise.all(closing);
      await jobs.close();
      await store.close();
    },
  };
}
