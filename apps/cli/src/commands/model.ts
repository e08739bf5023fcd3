import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { type CheckpointFiles, type CollectionSettings, hubIdSchema, TandemError } from '@tandem/contracts';
import { follow } from '../client';
import { withProgress } from '../progress';
import type { Session } from '../session';

/** A folder is read here and uploaded, since the server may be on another machine. */
export async function modelSetting(
  { upload }: Session,
  model: string | undefined,
): Promise<CollectionSettings['model']> {
  if (model === undefined || model === 'none') return model;
  if (!statSync(model, { throwIfNoEntry: false })?.isDirectory()) {
    if (hubIdSchema.safeParse(model).success) return model;
    throw new TandemError('BAD_REQUEST', `The model "${model}" is neither a folder nor a Hugging Face id.`);
  }
  const files: CheckpointFiles = {};
  const { listCheckpointFolder } = await import('@tandem/dense');
  for (const path of await listCheckpointFolder(model)) files[path] = await upload(await readFile(join(model, path)));
  return { name: basename(resolve(model)), files };
}

/** Has the server fetch a Hugging Face model, with a progress bar. Any other needs no fetching. */
export async function downloadModel({ api }: Session, model: CollectionSettings['model']): Promise<void> {
  if (typeof model !== 'string' || model === 'none') return;
  await withProgress((progress) =>
    follow<{ path: string; fraction: number }>(
      (handlers) => api.models.download.subscribe({ model }, handlers),
      ({ path, fraction }) => progress.show('download', path.endsWith('.safetensors') ? fraction : 0, model),
    ),
  );
}
