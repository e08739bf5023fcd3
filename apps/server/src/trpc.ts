import { collectionNameSchema, TandemError } from '@tandem/contracts';
import type { Jobs } from '@tandem/jobs';
import type { Store } from '@tandem/store';
import { initTRPC, TRPCError } from '@trpc/server';
import { z } from 'zod';
import type { Catalog } from './catalog';
import type { LanguageModel } from './language-model';

export interface Context {
  store: Store;
  catalog: Catalog;
  /** Connects at first use: searching needs no queue. */
  jobs: () => Promise<Jobs>;
  languageModel?: LanguageModel;
  authorised: boolean;
}

export const UNAUTHORISED = 'Send a valid API key in the header "Authorization: Bearer <key>".';

/** Callers read Tandem's own messages. Anything unforeseen may hold internals, and goes only to the log. */
function publicMessage({ cause, code, message }: TRPCError): string {
  if (cause instanceof z.ZodError) {
    const [{ path, message: problem }] = cause.issues;
    return `${z.core.toDotPath(path) || 'input'}: ${problem}`;
  }
  return code !== 'INTERNAL_SERVER_ERROR' ? message : 'Internal error. The server log has the cause.';
}

const t = initTRPC.context<Context>().create({
  isDev: false,
  sse: { ping: { enabled: true, intervalMs: 5000 } },
  errorFormatter: ({ shape, error }) => ({ ...shape, message: publicMessage(error) }),
});

export const { router } = t;

function translated(error: unknown): unknown {
  return error instanceof TandemError
    ? new TRPCError({ code: error.code, message: error.message, cause: error })
    : error;
}

async function* withTranslatedErrors(events: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  try {
    yield* events;
  } catch (error) {
    throw translated(error);
  }
}

export const procedure = t.procedure.use(async ({ ctx, next, type }) => {
  if (!ctx.authorised) throw new TRPCError({ code: 'UNAUTHORIZED', message: UNAUTHORISED });
  const result = await next();
  if (!result.ok && result.error.cause instanceof TandemError) throw translated(result.error.cause);
  // A subscription fails later than this middleware returns.
  return result.ok && type === 'subscription'
    ? { ...result, data: withTranslatedErrors(result.data as AsyncIterable<unknown>) }
    : result;
});

export const inCollection = z.strictObject({ collection: collectionNameSchema });
export const pageShape = { cursor: z.string().optional(), limit: z.int().min(1).max(1000).default(100) };

/** A full page may have another after it, which `nextCursor` asks for. */
export function pageOf<T extends { id: string }>(items: T[], limit: number): { items: T[]; nextCursor?: string } {
  return { items, nextCursor: items.length === limit ? items.at(-1)!.id : undefined };
}
