export * from './files';
export * from './models';
export * from './platform';
export * from './random-weights';
export * from './redis';
export * from './planted';
