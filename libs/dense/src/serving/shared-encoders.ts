import type { Artifacts, EncoderSpec } from '@tandem/contracts';
import { loadCheckpoint, storedFiles } from '../checkpoint/checkpoint';
import { Encoder } from './encoder';

export interface EncoderLoan {
  encoder: Encoder;
  giveBack(): Promise<void>;
}

const shared = new Map<string, { loading: Promise<Encoder>; borrowers: number }>();

async function load(artifacts: Artifacts, spec: EncoderSpec): Promise<Encoder> {
  const encoder = new Encoder(await loadCheckpoint(storedFiles(artifacts, spec.files)), spec);
  await encoder.embedQueries(['warm up']);
  return encoder;
}

/** Collections and releases with the same encoder use one copy of it, which is closed when the last gives it back. */
export async function borrowEncoder(artifacts: Artifacts, spec: EncoderSpec): Promise<EncoderLoan> {
  const entry = shared.get(spec.fingerprint) ?? { loading: load(artifacts, spec), borrowers: 0 };
  shared.set(spec.fingerprint, entry);
  entry.borrowers++;
  const encoder = await entry.loading.catch((error: unknown) => {
    shared.delete(spec.fingerprint);
    throw error;
  });
  const giveBack = async (): Promise<void> => {
    if (--entry.borrowers > 0) return;
    shared.delete(spec.fingerprint);
    await encoder.close();
  };
  return { encoder, giveBack };
}
