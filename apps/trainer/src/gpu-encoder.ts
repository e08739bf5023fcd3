import { openDevice } from '@tandem/compute';
import type { Artifacts, DeviceName, EncoderSpec } from '@tandem/contracts';
import { Encoder, type EncoderLoan, loadCheckpoint, storedFiles } from '@tandem/dense';
import { deviceRunner } from '@tandem/training';

/** Undefined if `auto` comes to the processor, where the serving graph is the faster. */
export async function gpuEncoder(
  artifacts: Artifacts,
  spec: EncoderSpec,
  name: DeviceName,
): Promise<EncoderLoan | undefined> {
  const device = await openDevice(name);
  if (device.name === 'cpu') return device.close().then(() => undefined);
  const checkpoint = await loadCheckpoint(storedFiles(artifacts, spec.files));
  const encoder = new Encoder(checkpoint, spec, await deviceRunner(device, checkpoint));
  return { encoder, giveBack: () => encoder.close().finally(() => device.close()) };
}
