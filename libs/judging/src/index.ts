export * from './audit';
export * from './suggest';
