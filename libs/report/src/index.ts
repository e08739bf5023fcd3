export * from './charts';
export * from './page';
export * from './summary';
export * from './tables';
export * from './verdict';
