/** What went wrong, in tRPC's words, so that the server can pass a code on unchanged. */
export type ErrorCode =
  | 'BAD_REQUEST'
  | 'UNAUTHORIZED'
  | 'FORBIDDEN'
  | 'NOT_FOUND'
  | 'CONFLICT'
  | 'PRECONDITION_FAILED'
  | 'PAYLOAD_TOO_LARGE'
  | 'TOO_MANY_REQUESTS'
  | 'BAD_GATEWAY'
  | 'SERVICE_UNAVAILABLE';

/** A failure whose message is written for the user: it names the place and the cause. */
export class TandemError extends Error {
  override readonly name = 'TandemError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Whether reading an artifact failed for good, and not merely because its store is out of reach. */
export function isDamage(error: unknown): boolean {
  return error instanceof TandemError && error.code !== 'BAD_GATEWAY';
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
