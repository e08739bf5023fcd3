export * from './lists';
export * from './top-k';
