import { z } from 'zod';
import { readWeights } from './checkpoint';
import { readConfig, readJson, unsupported } from './config';
import { folderFiles, isCheckpointFile, listCheckpointFolder } from './folder';
import { storedTensors } from './safetensors';
import { refuseUnsupportedSettings } from './settings';
import { shardPaths, WEIGHTS_FILE } from './weight-files';

const tokenizerSchema = z.object({ model: z.object({}) });

/** Finds what it can without the weights. `paths` are all of the checkpoint's files. */
async function checkSettings(folder: string, paths: string[]): Promise<void> {
  const read = await folderFiles(folder);
  await refuseUnsupportedSettings(read);
  const needed = [...(paths.includes(WEIGHTS_FILE) ? [] : await shardPaths(read)), 'tokenizer.json'];
  const missing = needed.find((path) => !paths.includes(path));
  if (missing) throw unsupported(`${missing} is missing.`);
  for (const path of paths.filter((path) => path.endsWith('.json')))
    await readJson(read, path, path === 'tokenizer.json' ? tokenizerSchema : z.unknown());
}

/** Finds missing and cut files, at less cost than loading them. */
async function check(folder: string): Promise<void> {
  await checkSettings(folder, await listCheckpointFolder(folder));
  const read = await folderFiles(folder);
  await readWeights(read, await readConfig(read), storedTensors);
}

/** How to download a checkpoint. sentence-transformers takes a name without an owner for one of its own. */
export const CHECKPOINT_DOWNLOAD = { wanted: isCheckpointFile, checkSettings, check, owner: 'sentence-transformers' };
