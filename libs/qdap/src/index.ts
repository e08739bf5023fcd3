export * from './head';
export * from './loss';
export * from './predictor';
export * from './target';
