export * from './answer';
export * from './evaluate';
export * from './indexes';
export * from './replica';
export type { Parts } from './retrieval';
export * from './searcher';
