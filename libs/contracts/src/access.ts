import { z } from 'zod';
import { collectionNameSchema, idSchema } from './collection';

/** Each scope includes those before it. */
export const SCOPES = ['search', 'write', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

export const keySettingsSchema = z.strictObject({
  name: idSchema.max(100),
  scope: z.enum(SCOPES).default('search'),
  /** Without any, the key reaches every collection. */
  collections: z.array(collectionNameSchema).max(256).default([]),
});

/** Who is calling, and what they may do. */
export type Caller = z.infer<typeof keySettingsSchema>;

export function hasScope(caller: Caller, scope: Scope): boolean {
  return SCOPES.indexOf(caller.scope) >= SCOPES.indexOf(scope);
}

export function reaches({ collections }: Caller, collection: string): boolean {
  return collections.length === 0 || collections.includes(collection);
}
