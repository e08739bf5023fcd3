import {
  collectionNameSchema,
  hasScope,
  type LanguageModel,
  LIMITS,
  reaches,
  type Scope,
  storableTextSchema,
  TandemError,
} from '@tandem/contracts';
import type { Jobs } from '@tandem/jobs';
import { pause } from '@tandem/runtime';
import type { Store } from '@tandem/store';
import { getTRPCErrorFromUnknown, initTRPC, TRPCError } from '@trpc/server';
import { z } from 'zod';
import type { Access, Identity } from './access';
import type { Catalog } from './catalog';
import type { SearchLog } from './search-log';
import { UNAUTHORISED } from './sign-in';
import type { Telemetry } from './telemetry';
import type { Ticket } from './ticket';

export interface Context {
  store: Store;
  catalog: Catalog;
  access: Access;
  log: SearchLog;
  telemetry: Telemetry;
  ticket: Ticket;
  /** A procedure's input schemas, by its path. */
  inputsOf: (path: string) => z.ZodType[];
  /** Connects at first use: searching needs no queue. */
  jobs: () => Promise<Jobs>;
  languageModel?: LanguageModel;
  /** Asked anew each time, since a key can be revoked during a subscription. */
  identity: () => Identity | undefined;
  /** Logs what nobody foresaw. */
  onFailure: (procedure: string, cause: unknown) => void;
}

export interface Meta {
  scope?: Scope;
  /** Opens a procedure that takes no `collection` to keys that are limited to some. It must then check for itself. */
  isShared?: boolean;
  /** Marks a query or mutation that yields, which REST leaves out. */
  isStreamed?: boolean;
  /** Marks a query that counts its response on the ticket while it makes it. Any other's is counted when it is made. */
  countsResponse?: boolean;
}

/** A request with more values than this is long work to parse and check. */
const MANY_VALUES = 50_000;

export const INTERNAL_ERROR = 'Internal error. The server log has the cause.';

/** Callers read Tandem's own messages. Anything unforeseen may hold internals, and goes only to the log. */
export function publicMessage({ cause, code, message }: TRPCError): string {
  if (cause instanceof z.ZodError) {
    const [{ path, message: problem }] = cause.issues;
    return `${z.core.toDotPath(path) || 'input'}: ${problem}`;
  }
  return code !== 'INTERNAL_SERVER_ERROR' ? message : INTERNAL_ERROR;
}

const t = initTRPC
  .context<Context>()
  .meta<Meta>()
  .create({
    isDev: false,
    sse: { ping: { enabled: true, intervalMs: 5000 } },
    errorFormatter: ({ shape, error }) => ({ ...shape, message: publicMessage(error) }),
  });

export const { router } = t;

/** Tandem's own errors reach the caller with their code. Any other that is not tRPC's, or a hang-up, is logged. */
function translated(thrown: unknown, { onFailure }: Context, path: string): TRPCError {
  const error = getTRPCErrorFromUnknown(thrown);
  const { cause } = error;
  if (cause instanceof TandemError) return new TRPCError({ code: cause.code, message: cause.message, cause });
  if (error.code !== 'INTERNAL_SERVER_ERROR' || cause?.name === 'AbortError') return error;
  onFailure(path, cause);
  // Prisma passes PostgreSQL's disk_full on only as text.
  const isFull = /Code: `53100`|No space left on device/.test(error.message);
  return isFull
    ? new TRPCError({ code: 'PRECONDITION_FAILED', message: "The database's disk is full. Nothing was changed." })
    : error;
}

export function requireReach(caller: Identity, collection: unknown): void {
  if (typeof collection === 'string' ? reaches(caller, collection) : caller.collections.length === 0) return;
  throw new TandemError('FORBIDDEN', `This key is limited to ${caller.collections.join(', ')}.`);
}

export function requireScope(caller: Identity, scope: Scope): void {
  if (!hasScope(caller, scope)) throw new TandemError('FORBIDDEN', `This needs a key with the ${scope} scope.`);
}

export function callerOf({ identity }: Context): Identity {
  const caller = identity();
  if (!caller) throw new TRPCError({ code: 'UNAUTHORIZED', message: UNAUTHORISED });
  return caller;
}

/** A stream fails, and its key may be revoked, later than its middleware returns. */
async function* guarded(events: AsyncIterable<unknown>, ctx: Context, path: string): AsyncGenerator<unknown> {
  try {
    for await (const event of events) {
      callerOf(ctx);
      yield event;
    }
  } catch (error) {
    throw translated(error, ctx, path);
  }
}

/** tRPC's own check would describe every fault in an input, and a million of those fill the heap. */
async function refuseAtFirstFault(schemas: z.ZodType[], input: unknown): Promise<void> {
  await pause();
  for (const schema of schemas) {
    const { error } = schema.safeParse(input, { abortEarly: true } as z.core.ParseContextInternal<z.core.$ZodIssue>);
    if (error) throw new TRPCError({ code: 'BAD_REQUEST', message: 'Bad input.', cause: error });
  }
  await pause();
}

const procedure = t.procedure
  .use(async ({ ctx, next, path }) => {
    const startMs = performance.now();
    const result = await ctx.ticket.run(next);
    const error = result.ok ? undefined : translated(result.error, ctx, path);
    ctx.telemetry.record(path, error?.code ?? 'OK', performance.now() - startMs);
    if (error) throw error;
    const isStream = result.ok && Symbol.asyncIterator in Object(result.data);
    return isStream ? { ...result, data: guarded(result.data as AsyncIterable<unknown>, ctx, path) } : result;
  })
  .use(async ({ ctx, next, meta, getRawInput }) => {
    const caller = callerOf(ctx);
    requireScope(caller, meta!.scope!);
    if (!meta!.isShared)
      requireReach(caller, ((await getRawInput()) as { collection?: unknown } | undefined)?.collection);
    return next({ ctx: { caller } });
  })
  .use(async ({ ctx, next, meta, type, path, getRawInput }) => {
    if (ctx.ticket.values > MANY_VALUES) await refuseAtFirstFault(ctx.inputsOf(path), await getRawInput());
    const result = await next();
    if (result.ok && type === 'query' && !meta!.countsResponse)
      ctx.ticket.countResponse(JSON.stringify(result.data ?? null).length);
    if (ctx.ticket.isLarge) await pause();
    return result;
  });

export const reader = procedure.meta({ scope: 'search' });
export const writer = procedure.meta({ scope: 'write' });
export const admin = procedure.meta({ scope: 'admin' });
/** For what belongs to no one collection, and so is closed to keys that are limited to some. */
export const operator = admin.use(({ ctx, next }) => {
  requireReach(ctx.caller, undefined);
  return next();
});
export const SHARED = { isShared: true };

export const inCollection = z.strictObject({ collection: collectionNameSchema });
export const pageShape = { cursor: storableTextSchema.optional(), limit: z.int().min(1).max(1000).default(100) };

/** How many items fit on a page, given their sizes. The first always does. */
export function pageLength(sizes: readonly number[]): number {
  let total = 0;
  const over = sizes.findIndex((size) => (total += size) > LIMITS.pageBytes);
  return over < 0 ? sizes.length : Math.max(1, over);
}

/** A page that is full, by `limit` or by size, may have another after it, which `nextCursor` asks for. */
export function pageOf<T extends { id: string }>(found: T[], limit: number): { items: T[]; nextCursor?: string } {
  const items = found.slice(0, pageLength(found.map((item) => JSON.stringify(item).length)));
  return { items, nextCursor: found.length === limit || items.length < found.length ? items.at(-1)!.id : undefined };
}
