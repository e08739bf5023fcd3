import { type IndexSpec, type RunProgress, type Services, TandemError } from '@tandem/contracts';
import type { JobData, JobName, Jobs } from '@tandem/jobs';
import { embeddingProgress, type Store } from '@tandem/store';
import { type SandboxedJob, WaitingChildrenError } from 'bullmq';

/** What every job may do: report, stop when told to, and split itself into shards. */
export class JobContext {
  constructor(
    readonly services: Services,
    readonly store: Store,
    private readonly jobs: Jobs,
    readonly job: SandboxedJob<JobData>,
    private readonly token: string,
    readonly signal: AbortSignal,
  ) {}

  /** Throws if the trainer is stopping, or if the job's run has ended: that is how a cancellation gets here. */
  async report(progress: RunProgress, estimateMs?: number): Promise<void> {
    this.signal.throwIfAborted();
    const { runId } = this.job.data;
    if (runId && !(await this.store.runs.advance(runId, progress, estimateMs))) {
      throw new TandemError('CONFLICT', 'The run has ended.');
    }
  }

  /** Waits until trainers have given every document written so far its vectors in a release. */
  async awaitVectors(collectionId: number, spec: IndexSpec, step: RunProgress['step']): Promise<void> {
    const collection = await this.store.collections.get(collectionId);
    for await (const { done, total } of embeddingProgress(this.store, collection, spec, this.signal)) {
      const fraction = step === 'embed' ? done / (total || 1) : 0;
      await this.report({ step, fraction, detail: `waiting for vectors: ${done} of ${total}` });
    }
  }

  /** The return values of the job's children. BullMQ records one only from the holder of that child's lock. */
  async results<T>(): Promise<T[]> {
    const byKey = Object.entries(await this.job.getChildrenValues<T>());
    return byKey.sort(([a], [b]) => a.localeCompare(b)).map(([, value]) => value);
  }

  /** Queues the shards and steps aside. BullMQ runs this job again when they are done, and then this returns. */
  async awaitShards(name: JobName, count: number, data: JobData): Promise<void> {
    if (!this.job.data.sharded) {
      await this.jobs.addShards(this.job, name, count, data);
      await this.job.updateData({ ...this.job.data, sharded: true });
    }
    if (await this.job.moveToWaitingChildren(this.token)) throw new WaitingChildrenError();
  }
}
