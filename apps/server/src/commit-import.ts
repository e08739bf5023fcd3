import type { CollectionSettings } from '@tandem/contracts';
import { completeSettings, firstRelease, refuseOtherSettings } from './first-release';
import type { Context } from './trpc';

export const SAMPLE_SIZE = 400;

interface Commit {
  importId: string;
  collection: string;
  settings: CollectionSettings;
  allowAbsent?: boolean;
  author: string;
}

/** Applies the whole import or none of it. The collection is made if it does not exist. */
export async function commitImport(
  { store, catalog }: Context,
  { importId, collection: name, settings, ...options }: Commit,
): Promise<{ seq: number }> {
  const existing = await store.collections.find(name);
  if (existing) refuseOtherSettings(name, await store.releases.spec(existing.id, existing.live), settings);
  const target = existing?.id ?? {
    name,
    spec: await firstRelease(
      store.artifacts,
      await completeSettings(settings, await store.imports.sample(importId, SAMPLE_SIZE)),
    ),
  };
  const seq = await store.imports.commit(importId, target, options);
  await catalog.synced(name);
  return { seq };
}
