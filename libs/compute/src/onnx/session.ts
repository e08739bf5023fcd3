import { createRequire } from 'node:module';
import { messageOf, TandemError } from '@tandem/contracts';
import type * as ort from 'onnxruntime-node';

let loaded: typeof ort | undefined;

/** Loads ONNX Runtime at its first use, so that keyword search works where it has no binary. */
export function onnxRuntime(): typeof ort {
  try {
    return (loaded ??= createRequire(import.meta.url)('onnxruntime-node') as typeof ort);
  } catch (cause) {
    const message =
      `ONNX Runtime, which runs and trains models, did not load on ${process.platform} ${process.arch} (${messageOf(cause).split('\n')[0]}). ` +
      'Models need Linux with glibc on x64 or arm64, or macOS on Apple silicon. Elsewhere use a container, or only search by keyword, after an import with --model none.';
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  }
}

/** A session's `run` blocks its thread, although it returns a promise. */
export function openSession(
  model: Uint8Array,
  options: ort.InferenceSession.SessionOptions,
): Promise<ort.InferenceSession> {
  return onnxRuntime().InferenceSession.create(model, { logSeverityLevel: 3, ...options });
}
