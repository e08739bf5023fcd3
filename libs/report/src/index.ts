export * from './charts';
export * from './index-change';
export * from './page';
export * from './summary';
export * from './tables';
export * from './verdict';
