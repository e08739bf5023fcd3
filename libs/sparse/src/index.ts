export * from './detect-language';
export type { Weighting } from './impacts';
export * from './inverted-index';
export * from './occurrences';
export * from './scorer';
export { contentTerms, Language } from './language';
export * from './query-terms';
export { forEachToken } from './tokens';
export * from './locate';
