export * from './memory';
export * from './memory-terms';
export * from './network';
export * from './ranker';
export * from './recollection';
export * from './side-features';
export * from './word-features';
export * from './word-recall';
