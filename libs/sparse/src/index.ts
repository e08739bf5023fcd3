export * from './detect-language';
export type { Weighting } from './impacts';
export * from './inverted-index';
export * from './occurrences';
export * from './scorer';
export { contentTerms } from './language';
export * from './locate';
