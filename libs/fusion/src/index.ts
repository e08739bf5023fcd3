export * from './alpha';
export * from './hybrid';
export * from './normalisers';
export * from './score-table';
export * from './fuse';
export * from './fuzzy';
