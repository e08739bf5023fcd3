export * from './evaluate';
export * from './indexes';
export * from './replica';
export type { Parts } from './retrieval';
export * from './searcher';
export * from './ranker-inputs';
export * from './filter';
export * from './open-release';
