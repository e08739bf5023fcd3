export * from './files';
export * from './models';
export * from './platform';
export * from './random-weights';
export * from './services';
export * from './planted';
export * from './language-model';
