export * from './lists';
export * from './numbering';
export * from './top-k';
