// The child process that BullMQ runs jobs in.
import { constants, getPriority, setPriority } from 'node:os';
import { type Services, TandemError } from '@tandem/contracts';
import { type JobData, type JobName, Jobs } from '@tandem/jobs';
import { openStore } from '@tandem/store';
import { type SandboxedJob, UnrecoverableError, WaitingError } from 'bullmq';
import { embedShard, indexSpace } from './embedding';
import { JobContext } from './job-context';

/** An idle process exits, which hands a training run's memory back to the system. */
const IDLE_EXIT_MS = 60_000;

/** A server on the same machine gets the cores first. */
const NICENESS = 10;

setPriority(Math.min(constants.priority.PRIORITY_LOW, getPriority() + NICENESS));
const die = (): boolean => process.kill(process.pid, 'SIGKILL');
process.on('disconnect', die);
// The trainer may have been killed while this file was loading.
if (!process.connected) die();

const services = JSON.parse(process.env.TANDEM_SERVICES!) as Services;
const store = await openStore(services);
const jobs = await Jobs.open(services, store.installation);
let idleTimer: NodeJS.Timeout | undefined;

async function run(context: JobContext): Promise<unknown> {
  const name = context.job.name as JobName;
  if (name === 'index') return indexSpace(context);
  if (name === 'embed-shard') return embedShard(context);
  if (name === 'configure') return (await import('./configure/configure')).configure(context);
  // Tuning brings in TensorFlow.js, which indexing has no need to load.
  return (await import('./tuning')).runStep(name, context);
}

export default async function processJob(
  job: SandboxedJob<JobData>,
  token: string,
  signal: AbortSignal,
): Promise<unknown> {
  clearTimeout(idleTimer);
  try {
    return await run(new JobContext(services, store, jobs, job, token, signal));
  } catch (error) {
    if (signal.aborted && (error as Error).name !== 'WaitingChildrenError') {
      await job.moveToWait(token);
      throw new WaitingError();
    }
    throw error instanceof TandemError ? new UnrecoverableError(error.message) : error;
  } finally {
    idleTimer = setTimeout(() => process.exit(), IDLE_EXIT_MS);
  }
}
