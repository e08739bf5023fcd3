export * from './adamw';
export * from './device';
export * from './functions';
export { Graph } from './onnx/graph';
export { openSession } from './onnx/session';
export { openDevice } from './open-device';
export * from './random';
export * from './transfer';
