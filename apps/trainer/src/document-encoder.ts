import { mayHaveGpu } from '@tandem/compute/serving';
import type { EncoderSpec } from '@tandem/contracts';
import { borrowEncoder, type Encoder, type EncoderLoan } from '@tandem/dense';
import type { JobContext } from './job-context';

/** Fewer texts are embedded on the processor before `auto` would have found a GPU. */
const MIN_TEXTS_FOR_AUTO = 1000;

/** Consecutive jobs mostly want the same encoder, and loading it costs more than embedding a small write. */
let kept: { key: string; loan: EncoderLoan } | undefined;

/** Frees the encoder that was last used, and with it any GPU that it is on. */
export async function unloadDocumentEncoder(): Promise<void> {
  const loan = kept?.loan;
  kept = undefined;
  await loan?.giveBack();
}

/**
 * An encoder for `count` texts, on the device of the job's tuning run, or else on the trainer's. It stays loaded until
 * another is asked for.
 */
export async function documentEncoder(
  { store, job, services }: JobContext,
  spec: EncoderSpec,
  count: number,
): Promise<Encoder> {
  const { runId } = job.data;
  const run = runId ? await store.runs.get(runId) : undefined;
  const device = run?.kind === 'tune' ? run.settings.device : (services.device ?? 'auto');
  const triesGpu = device === 'auto' ? count >= MIN_TEXTS_FOR_AUTO && mayHaveGpu() : device !== 'cpu';
  const key = `${spec.fingerprint} ${triesGpu ? device : 'cpu'}`;
  if (kept?.key === key) return kept.loan.encoder;
  await unloadDocumentEncoder();
  const onGpu = triesGpu ? await (await import('./gpu-encoder')).gpuEncoder(store.artifacts, spec, device) : undefined;
  kept = { key, loan: onGpu ?? (await borrowEncoder(store.artifacts, spec)) };
  return kept.loan.encoder;
}
