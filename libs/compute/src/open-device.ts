import { existsSync } from 'node:fs';
import { type DeviceName, messageOf, TandemError } from '@tandem/contracts';
import * as tf from '@tensorflow/tfjs';
import { type Device, zeros } from './device';
import { OnnxDevice } from './onnx/onnx-device';
import { openTensorflowDevice } from './tensorflow-device';

const PROBE_SIZE = 512;

/** Times a chain of matrix products, the bulk of any training step. It throws if the device cannot run. */
async function probeMs(device: Device): Promise<number> {
  const program = device.compile(({ x }) => {
    let product = x;
    for (let i = 0; i < 4; i++) product = tf.matMul(product, x);
    return { fetched: { total: tf.sum(product) } };
  });
  const inputs = { x: zeros([PROBE_SIZE, PROBE_SIZE]) };
  await program(inputs);
  const startMs = performance.now();
  await program(inputs);
  return performance.now() - startMs;
}

async function openNamed(name: Exclude<DeviceName, 'auto'>): Promise<{ device: Device; ms: number }> {
  const device = name === 'tensorflow' ? openTensorflowDevice() : new OnnxDevice(name);
  try {
    return { device, ms: await probeMs(device) };
  } catch (cause) {
    const advice = name === 'webgpu' ? ' It needs a GPU driver, and on Linux the Vulkan loader (libvulkan1).' : '';
    const message = `The ${name} device does not work here: ${messageOf(cause).split('\n')[0]}${advice}`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  }
}

/** Trying a GPU where there is none takes time, and fills the log with the drivers' complaints. */
function mayHaveGpu(): boolean {
  return process.platform !== 'linux' || ['/dev/dri', '/dev/nvidiactl', '/dev/dxg'].some((path) => existsSync(path));
}

/** `auto` leaves the processor only for a device that is clearly faster, which a software adapter never is. */
export async function openDevice(name: DeviceName): Promise<Device> {
  // Otherwise TensorFlow.js prints advice about its plain JavaScript backend, which computes nothing here.
  tf.enableProdMode();
  if (name !== 'auto') return (await openNamed(name)).device;
  let best = await openNamed('cpu');
  for (const candidate of mayHaveGpu() ? (['webgpu', 'tensorflow'] as const) : []) {
    const other = await openNamed(candidate).catch(() => undefined);
    if (!other) continue;
    const wins = other.ms * 2 < best.ms;
    await (wins ? best : other).device.close();
    if (wins) best = other;
  }
  return best.device;
}
