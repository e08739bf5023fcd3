import { keySettingsSchema } from '@tandem/contracts';
import { z } from 'zod';
import { operator, reader, router, SHARED } from '../trpc';

export const keys = router({
  list: operator.query(async ({ ctx }) =>
    (await ctx.store.keys.list())
      .filter(({ kind }) => kind === 'key')
      .map(({ id, name, scope, collections, createdAt, revokedAt }) => ({
        id,
        name,
        scope,
        collections,
        createdAt,
        revokedAt,
      })),
  ),

  /** The secret is shown only here. */
  create: operator.input(keySettingsSchema).mutation(({ ctx, input }) => ctx.access.issue('key', input)),

  /** It stops working at once on this server, and within a second on the others, as do its dashboard sessions. */
  revoke: operator.input(z.strictObject({ id: z.int32() })).mutation(({ ctx, input }) => ctx.access.revoke(input.id)),

  /** The path of a link that signs a browser in as the caller, once. The secret is in the fragment, which is never sent. */
  link: reader.meta(SHARED).mutation(async ({ ctx }) => ({
    path: `/#link=${(await ctx.access.issue('link', ctx.caller)).secret}`,
  })),
});
