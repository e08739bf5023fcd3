import { type Device, openDevice } from '@tandem/compute';
import type { DeviceName, ReleaseSpec, RunDetails, RunSettings, Step } from '@tandem/contracts';
import type { Store, TuningRun } from '@tandem/store';
import type { Progress } from '@tandem/training';
import type { JobContext } from './job-context';
import { LoadedCollection } from './loaded-collection';

/** What every step of a tuning run has, beside the results of the steps before it. */
export class StepContext {
  readonly store: Store;
  readonly settings: RunSettings;
  private readonly devices = new Map<DeviceName, Promise<Device>>();

  constructor(
    readonly job: JobContext,
    readonly run: TuningRun,
    private readonly name: Step,
  ) {
    this.store = job.store;
    this.settings = run.settings;
  }

  readonly report: Progress = (fraction, detail) => this.job.report({ step: this.name, fraction, detail });

  /** Shows something on the run's page. */
  note(details: RunDetails): Promise<void> {
    return this.store.runs.note(this.run.id, details);
  }

  /** The documents as they are now, indexed as `spec` has them. */
  collection(spec: ReleaseSpec): Promise<LoadedCollection> {
    return LoadedCollection.shared(this.job, this.run, spec);
  }

  /** It is closed when the step ends. */
  device(name: DeviceName): Promise<Device> {
    return this.devices.getOrInsertComputed(name, openDevice);
  }

  /** Waits until every document written so far has its vectors in a release. */
  awaitVectors(spec: ReleaseSpec): Promise<void> {
    return this.job.awaitVectors(this.run.collectionId, spec, this.name);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const opened of await Promise.allSettled(this.devices.values())) {
      if (opened.status === 'fulfilled') await opened.value.close();
    }
  }
}
