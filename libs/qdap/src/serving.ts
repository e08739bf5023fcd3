// The part that does not load TensorFlow.js.
export * from './predictor';
export { softmax } from './target';
