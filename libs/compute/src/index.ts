export * from './adamw';
export * from './device';
export * from './functions';
export { openDevice } from './open-device';
export * from './random';
export * from './transfer';
export * from './gpu';
