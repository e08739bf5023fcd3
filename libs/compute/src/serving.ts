// The part that does not load TensorFlow.js, which would cost a server and each encoder thread a second and 50 MB.
export * from './gpu';
export { Graph } from './onnx/graph';
export { onnxRuntime, openSession } from './onnx/session';
export type { HostTensor, Named } from './device';
