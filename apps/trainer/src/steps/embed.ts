import { embedSpace } from '../embedding';
import type { StepContext } from '../step-context';
import type { Baseline } from './baseline';
import type { FineTuned } from './fine-tune';

/** Embeds the corpus with the checkpoint that was kept. If that is the old one, at most its fields are left to do. */
export async function embed(step: StepContext, { base, encoder }: Baseline & FineTuned): Promise<object> {
  if (!encoder || encoder.fingerprint === base.encoder?.fingerprint) {
    await step.awaitVectors({ ...base, encoder });
    return {};
  }
  // Asking for vectors up to write 0 creates their space, but gives the indexing queue no work: this job does it all.
  const space = await step.store.spaces.want(step.run.collectionId, { ...base, encoder }, 0);
  await embedSpace(step.job, space.id);
  return {};
}
