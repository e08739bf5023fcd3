export * from './beir-writer';
export type { Destination } from './destination';
export * from './import-plan';
export * from './import-reader';
export { readQrels } from './judgments';
export { readQueries } from './queries';
export * from './trec-run';
export * from './preview';
