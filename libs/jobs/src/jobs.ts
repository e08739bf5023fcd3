import { type RunKind, type Services, type Step, STEPS } from '@tandem/contracts';
import { sum } from '@tandem/lists';
import type { FlowJob, FlowProducer, JobsOptions, Queue, SandboxedJob, Worker, WorkerOptions } from 'bullmq';
import { connect, type Connection } from './connection';

/** Indexing has a queue of its own, so that new documents are not embedded only after a long tuning run. */
export const QUEUES = ['tuning', 'indexing'] as const;
export type QueueName = (typeof QUEUES)[number];

export type JobName = Step | 'configure' | 'index' | 'mine-shard' | 'embed-shard';

/** A job belongs to a run, or else to a vector space that is behind. */
export interface JobData {
  runId?: number;
  spaceId?: number;
  shard?: { index: number; count: number };
  /** Set once a job has queued its shards. */
  sharded?: boolean;
  /** What the earlier steps of a run produced, for a shard to read. */
  state?: unknown;
  /** How far the job had come when it last saved its work. */
  saved?: unknown;
}

const RETRIED: JobsOptions = { attempts: 3, backoff: { type: 'exponential', delay: 1000 } };
const KEPT_FOR_S = 7 * 24 * 3600;
const KEPT: JobsOptions = { removeOnComplete: { age: KEPT_FOR_S }, removeOnFail: { age: KEPT_FOR_S } };

/** The jobs of each kind of run, in order. */
const RUN_JOBS: Record<RunKind, readonly JobName[]> = { tune: STEPS, configure: ['configure'] };

function stepId(runId: number, step: JobName): string {
  return `run-${runId}-${step}`;
}

/** BullMQ runs children before their parent, so a run is a chain with its last step at the root. */
function flowOf(runId: number, [step, ...earlier]: JobName[], isRoot = true): FlowJob {
  return {
    name: step,
    queueName: 'tuning',
    data: { runId },
    opts: { ...RETRIED, ...KEPT, jobId: stepId(runId, step), ...(isRoot ? {} : { failParentOnFailure: true }) },
    children: earlier.length ? [flowOf(runId, earlier, false)] : undefined,
  };
}

export class Jobs {
  private constructor(
    private readonly connection: Connection,
    private readonly queues: Record<QueueName, Queue>,
    private readonly flows: FlowProducer,
  ) {}

  static async open(services: Services, installation: string): Promise<Jobs> {
    const connection = await connect(services, installation);
    const queues = { tuning: connection.queue('tuning'), indexing: connection.queue('indexing') };
    const flows = connection.flows();
    await Promise.all([...Object.values(queues), flows].map((part) => part.waitUntilReady())).catch(connection.fail);
    return new Jobs(connection, queues, flows);
  }

  async startRun(runId: number, kind: RunKind = 'tune'): Promise<void> {
    await this.flows.add(flowOf(runId, RUN_JOBS[kind].toReversed())).catch(this.connection.fail);
  }

  /** Whether the queue still means to finish the run. */
  async carries(runId: number, kind: RunKind): Promise<boolean> {
    const state = await this.queues.tuning
      .getJobState(stepId(runId, RUN_JOBS[kind].at(-1)!))
      .catch(this.connection.fail);
    return state !== 'unknown' && state !== 'failed';
  }

  /** Does nothing while the space already has a job, so its texts are embedded once. */
  async startIndexing(spaceId: number): Promise<void> {
    const options = { ...RETRIED, jobId: `space-${spaceId}`, removeOnComplete: true, removeOnFail: true };
    await this.queues.indexing.add('index', { spaceId }, options).catch(this.connection.fail);
  }

  /** Adds children that any trainer may take. Their ids follow from the parent, so adding them again does nothing. */
  async addShards(parent: SandboxedJob<JobData>, name: JobName, count: number, data: JobData): Promise<void> {
    const shards = Array.from({ length: count }, (_, index) => ({
      name,
      data: { ...data, shard: { index, count } },
      opts: {
        ...RETRIED,
        ...KEPT,
        jobId: `${parent.id}-${parent.timestamp}-${index}`,
        parent: { id: parent.id, queue: parent.queueQualifiedName },
        failParentOnFailure: true,
      },
    }));
    await this.queues[parent.queueName as QueueName].addBulk(shards);
  }

  counts(): Promise<{ name: QueueName; active: number; waiting: number; failed: number }[]> {
    return Promise.all(
      QUEUES.map(async (name) => {
        const { active, failed, ...queued } = await this.queues[name].getJobCounts(
          'active',
          'failed',
          'waiting',
          'delayed',
          'waiting-children',
        );
        return { name, active, waiting: sum(Object.values(queued)), failed };
      }),
    ).catch(this.connection.fail);
  }

  /** The processor runs in a child process, so no computation can starve the renewal of a job's lock. */
  work(queue: QueueName, processorFile: string, options: Omit<WorkerOptions, 'connection'>): Worker<JobData> {
    return this.connection.worker(queue, processorFile, options) as Worker<JobData>;
  }

  /** Close the workers first. */
  async close(): Promise<void> {
    await Promise.all([...Object.values(this.queues), this.flows].map((part) => part.close()));
    this.connection.close();
  }
}
