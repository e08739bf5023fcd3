import { type DeviceName, messageOf, TandemError } from '@tandem/contracts';
import * as tf from '@tensorflow/tfjs';
import { type Device, zeros } from './device';
import { mayHaveGpu } from './gpu';
import { OnnxDevice } from './onnx/onnx-device';
import { openTensorflowDevice } from './tensorflow-device';

/** The small probe shows that a device works. The large one is enough work for a GPU to show its speed. */
const PROBE_SIZES = { small: 128, large: 2048 };
/** A device that takes this long over the small probe is a software adapter, and is spared the large one. */
const SOFTWARE_MS = 20;

const ADVICE: Partial<Record<DeviceName, string>> = {
  webgpu: ' It needs a GPU driver, and on Linux the Vulkan loader (libvulkan1).',
  cuda: ' It needs Linux on x64, CUDA 13, cuDNN 9, and the libraries that `node node_modules/onnxruntime-node/script/install.js` downloads.',
};

/** Times a chain of matrix products, the bulk of any training step. */
async function probeMs(device: Device, size: number): Promise<number> {
  const program = device.compile(({ row }) => {
    const x = tf.add(row, tf.transpose(row));
    return { fetched: { total: tf.sum(tf.matMul(tf.matMul(x, x), x), 1) } };
  });
  const inputs = { row: zeros([1, size]) };
  await program(inputs);
  const startMs = performance.now();
  await program(inputs);
  return performance.now() - startMs;
}

async function openNamed(name: Exclude<DeviceName, 'auto' | 'cpu'>): Promise<{ device: Device; ms: number }> {
  const device = name === 'tensorflow' ? openTensorflowDevice() : new OnnxDevice(name);
  try {
    return { device, ms: await probeMs(device, PROBE_SIZES.small) };
  } catch (cause) {
    const message = `The ${name} device does not work here: ${messageOf(cause).split('\n')[0]}${ADVICE[name] ?? ''}`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  }
}

/**
 * `auto` leaves the processor only for a device that is clearly faster, which a software adapter never is. It does not
 * try `cuda`, whose weights cross to the host and back in every pass.
 */
export async function openDevice(name: DeviceName): Promise<Device> {
  // Otherwise TensorFlow.js prints advice about its plain JavaScript backend, which computes nothing here.
  tf.enableProdMode();
  if (name !== 'auto' && name !== 'cpu') return (await openNamed(name)).device;
  let best: Device = new OnnxDevice('cpu');
  if (name === 'cpu' || !mayHaveGpu()) return best;
  let bestMs = await probeMs(best, PROBE_SIZES.large);
  for (const candidate of ['webgpu', 'tensorflow'] as const) {
    const other = await openNamed(candidate).catch(() => undefined);
    if (!other) continue;
    const ms = other.ms < SOFTWARE_MS ? await probeMs(other.device, PROBE_SIZES.large) : Infinity;
    const wins = ms * 2 < bestMs;
    await (wins ? best : other.device).close();
    if (wins) [best, bestMs] = [other.device, ms];
  }
  return best;
}
