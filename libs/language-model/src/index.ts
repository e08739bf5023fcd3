export * from './answer';
export * from './complete';
