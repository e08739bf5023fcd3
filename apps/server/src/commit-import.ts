import { type CollectionSettings, type ImportChanges } from '@tandem/contracts';
import type { CommitOptions } from '@tandem/store';
import { z } from 'zod';
import type { Identity } from './access';
import { requireArtifacts } from './artifact-routes';
import { completeSettings, firstRelease, refuseOtherSettings } from './first-release';
import type { Context } from './trpc';

export const SAMPLE_SIZE = 400;

/** What an import refuses unless it is told otherwise. */
export const allowShape = {
  allowAbsent: z.boolean().optional(),
  allowErase: z.boolean().optional(),
  allowReword: z.boolean().optional(),
};

interface Commit extends Omit<CommitOptions, 'author'> {
  importId: string;
  collection: string;
  settings: CollectionSettings;
}

/** Applies the whole import or none of it. The collection is made if it does not exist. */
export async function commitImport(
  { store, catalog, caller }: Context & { caller: Identity },
  { importId, collection: name, settings, ...options }: Commit,
): Promise<ImportChanges & { seq: number }> {
  await store.imports.use(importId, caller.keyHash);
  await requireArtifacts({ store, caller }, { model: settings.model });
  const existing = await store.collections.find(name);
  if (existing) refuseOtherSettings(name, await store.releases.spec(existing.id, existing.live), settings);
  const target = existing?.id ?? {
    name,
    spec: await firstRelease(
      store.artifacts,
      await completeSettings(settings, await store.imports.sample(importId, SAMPLE_SIZE)),
    ),
  };
  const changes = await store.imports.commit(importId, target, { ...options, author: caller.name });
  await catalog.written(name);
  return changes;
}
