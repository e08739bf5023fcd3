export * from './evaluate-run';
export * from './metrics';
export * from './significance';
export * from './splits';
export * from './tunable';
export * from './gate';
export * from './selection';
export * from './split-report';
