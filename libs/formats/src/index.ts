export * from './beir-writer';
export * from './import-plan';
export * from './import-reader';
export { readQrels } from './judgments';
export { readQueries } from './queries';
export * from './trec-run';
export * from './preview';
