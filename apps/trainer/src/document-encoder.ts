import { mayHaveGpu } from '@tandem/compute/serving';
import type { EncoderSpec } from '@tandem/contracts';
import { borrowEncoder, type EncoderLoan } from '@tandem/dense';
import type { JobContext } from './job-context';

/** Fewer texts are embedded on the processor before `auto` would have found a GPU. */
const MIN_TEXTS_FOR_AUTO = 1000;

/** Consecutive jobs mostly want the same encoder, and loading it costs more than embedding a small write. */
let kept: EncoderLoan | undefined;

/** An encoder for `count` texts, on the device of the job's tuning run, or else on the trainer's. */
export async function documentEncoder(
  { store, job, services }: JobContext,
  spec: EncoderSpec,
  count: number,
): Promise<EncoderLoan> {
  const { runId } = job.data;
  const run = runId ? await store.runs.get(runId) : undefined;
  const device = run?.kind === 'tune' ? run.settings.device : (services.device ?? 'auto');
  if (device === 'auto' ? count >= MIN_TEXTS_FOR_AUTO && mayHaveGpu() : device !== 'cpu') {
    const loan = await (await import('./gpu-encoder')).gpuEncoder(store.artifacts, spec, device);
    if (loan) return loan;
  }
  const loan = await borrowEncoder(store.artifacts, spec);
  await kept?.giveBack();
  kept = loan;
  return { encoder: loan.encoder, giveBack: async () => {} };
}
