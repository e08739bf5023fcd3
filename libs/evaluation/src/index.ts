export * from './evaluate-run';
export * from './metrics';
export * from './significance';
export * from './splits';
export * from './tunable';
