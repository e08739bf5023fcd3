import { createHash } from 'node:crypto';
import type { OptimiserState } from '@tandem/compute';
import type { EncoderSpec } from '@tandem/contracts';
import { readSafetensors, writeSafetensors } from '@tandem/dense';
import { type Example, type FineTuneOptions, sequencesOf, type Standing } from '@tandem/training';
import type { StepContext } from './step-context';

interface Saved {
  /** The optimiser's tensors fit only the examples that they were trained on. */
  digest: string;
  standing: Standing;
  optimiser: string;
  best?: EncoderSpec;
}

/** Keeps a fine-tune's state with its job, so that whichever trainer gets the job next goes on from there. */
export class SavedTraining {
  /** The best checkpoint so far, if any beat the start. */
  best?: EncoderSpec;
  private readonly digest: string;
  private last?: Saved;

  constructor(
    private readonly step: StepContext,
    examples: readonly Example[],
  ) {
    this.digest = sequencesOf(examples)
      .reduce((all, tokens) => all.update(tokens), createHash('sha256'))
      .digest('hex');
    this.last = step.job.job.data.saved as Saved | undefined;
  }

  /** Nothing if the documents have changed or the file is damaged: training then starts over. */
  async load(): Promise<FineTuneOptions['resume']> {
    if (this.last?.digest !== this.digest) return undefined;
    const { standing, optimiser, best } = this.last;
    const bytes = await this.step.store.artifacts.get(optimiser).catch(() => undefined);
    if (!bytes) return undefined;
    this.best = best;
    await this.step.note({ resumedFrom: standing.steps });
    return { standing, optimiser: { tensors: readSafetensors(bytes), steps: standing.steps } };
  }

  async save(standing: Standing, { tensors }: OptimiserState): Promise<void> {
    const { job } = this.step.job;
    const optimiser = await this.step.store.artifacts.put(writeSafetensors(tensors));
    const saved = { digest: this.digest, standing, optimiser, best: this.best };
    await job.updateData({ ...job.data, saved });
    if (optimiser !== this.last?.optimiser) await this.discard();
    this.last = saved;
  }

  async discard(): Promise<void> {
    if (this.last) await this.step.store.artifacts.delete(this.last.optimiser);
  }
}
