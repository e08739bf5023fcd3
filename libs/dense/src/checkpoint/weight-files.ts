import { z } from 'zod';
import { type ReadFile, readJson, required, unsupported } from './config';

export const WEIGHTS_FILE = 'model.safetensors';
const SHARD_INDEX = 'model.safetensors.index.json';

const indexSchema = z.object({ weight_map: z.record(z.string(), z.string()) });

/** Whether this is the one file of weights, a shard of them, or the shards' index. */
export function holdsWeights(path: string): boolean {
  return path === SHARD_INDEX || /^model(-\d+-of-\d+)?\.safetensors$/.test(path);
}

/** The shards, for a checkpoint that has no single file of weights. */
export async function shardPaths(read: ReadFile): Promise<string[]> {
  const index = await readJson(read, SHARD_INDEX, indexSchema);
  if (index) return [...new Set(Object.values(index.weight_map))];
  throw unsupported(`${WEIGHTS_FILE} is missing. Weights in another format must first be saved as safetensors.`);
}

/** Each file of weights in turn. As in transformers, the single file comes before any shards. */
export async function* weightFiles(read: ReadFile): AsyncGenerator<{ path: string; bytes: Uint8Array }> {
  const whole = await read(WEIGHTS_FILE);
  if (whole) yield { path: WEIGHTS_FILE, bytes: whole };
  else for (const path of await shardPaths(read)) yield { path, bytes: await required(read, path) };
}
