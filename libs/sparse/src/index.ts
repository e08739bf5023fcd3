export * from './analyser';
export * from './detect-language';
export * from './inverted-index';
