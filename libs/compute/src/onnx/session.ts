import ort from 'onnxruntime-node';

/** A session's `run` blocks its thread, although it returns a promise. */
export function openSession(
  model: Uint8Array,
  options: ort.InferenceSession.SessionOptions,
): Promise<ort.InferenceSession> {
  return ort.InferenceSession.create(model, { logSeverityLevel: 3, ...options });
}
