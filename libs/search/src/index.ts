export * from './evaluate';
export * from './indexes';
export * from './replica';
export * from './searcher';
