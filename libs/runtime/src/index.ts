export * from './cache-folder';
export * from './detached';
export * from './logger';
export * from './package-files';
export * from './promises';
export * from './repeat';
export * from './yielding';
