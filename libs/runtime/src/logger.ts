import { createRequire } from 'node:module';
import type { Logger } from 'pino';

let opened: Logger | undefined;

/** JSON lines on standard error, from `TANDEM_LOG_LEVEL` up. It loads at first use, which most commands never reach. */
export function logger(): Logger {
  const pino = createRequire(import.meta.url)('pino') as typeof import('pino');
  return (opened ??= pino({ level: process.env.TANDEM_LOG_LEVEL || 'warn' }, process.stderr));
}

/** For work that nobody waits on: logs what went wrong, and in doing what. */
export function logFailure(doing: string): (error: unknown) => void {
  return (err) => logger().error({ err }, `Could not ${doing}`);
}
