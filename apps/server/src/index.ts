export type { AppRouter } from './routers';
export * from './server';
