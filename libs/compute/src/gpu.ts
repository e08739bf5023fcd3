import { existsSync } from 'node:fs';
import { messageOf } from '@tandem/contracts';

/** How Dawn, Vulkan, Direct3D, CUDA and TensorFlow say it. On WebGPU a buffer that could not be made is invalid when it is used. */
const OUT_OF_MEMORY =
  /out.?of.?(device.|host.)?memory|\bOOM\b|failed to allocate|ALLOC_FAILED|exceeds the max|Invalid Buffer/i;

/** Trying a GPU where there is none takes time, and fills the log with the drivers' complaints. */
export function mayHaveGpu(): boolean {
  return process.platform !== 'linux' || ['/dev/dri', '/dev/nvidiactl', '/dev/dxg'].some((path) => existsSync(path));
}

export function isOutOfMemory(error: unknown): boolean {
  return OUT_OF_MEMORY.test(messageOf(error));
}
