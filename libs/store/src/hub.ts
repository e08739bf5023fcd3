import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, TandemError } from '@tandem/contracts';
import { z } from 'zod';
import { cacheFolder } from './cache-folder';

const listingSchema = z.object({ sha: z.string(), siblings: z.array(z.object({ rfilename: z.string() })) });

export interface DownloadOptions {
  wanted: (path: string) => boolean;
  onProgress?: (progress: { path: string; fraction: number }) => void;
}

async function request(id: string, path: string): Promise<Response> {
  const endpoint = process.env.HF_ENDPOINT ?? 'https://huggingface.co';
  const headers = process.env.HF_TOKEN ? { authorization: `Bearer ${process.env.HF_TOKEN}` } : undefined;
  const response = await fetch(`${endpoint}/${path}`, { headers }).catch((error: Error) => {
    const message = `Could not reach ${endpoint} for the model "${id}" (${messageOf(error.cause ?? error)}). A model folder works offline.`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause: error });
  });
  if (response.ok) return response;
  const advice = response.status < 429 ? 'Check the name; a private model needs HF_TOKEN.' : 'Try again later.';
  throw new TandemError(
    'NOT_FOUND',
    `The model "${id}" is not available from ${endpoint} (HTTP ${response.status}). ${advice}`,
  );
}

/** Returns the model's folder in the user's cache, downloading it the first time. The folder is whole or absent. */
export async function downloadModel(id: string, { wanted, onProgress }: DownloadOptions): Promise<string> {
  const cache = cacheFolder('models');
  const folder = join(cache, id.replace('/', '--'));
  if (existsSync(folder)) return folder;

  const { sha, siblings } = listingSchema.parse(await (await request(id, `api/models/${id}`)).json());
  await mkdir(cache, { recursive: true });
  const partial = await mkdtemp(join(cache, '.partial-'));
  try {
    for (const path of siblings.map(({ rfilename }) => rfilename).filter(wanted)) {
      const { body, headers } = await request(id, `${id}/resolve/${sha}/${path}`);
      const totalBytes = Number(headers.get('content-length')) || Infinity;
      await mkdir(dirname(join(partial, path)), { recursive: true });
      await pipeline(
        async function* () {
          let bytes = 0;
          for await (const chunk of body as AsyncIterable<Uint8Array>) {
            onProgress?.({ path, fraction: Math.min(1, (bytes += chunk.length) / totalBytes) });
            yield chunk;
          }
        },
        createWriteStream(join(partial, path)),
      );
    }
    await rename(partial, folder);
  } catch (error) {
    // Another process may have finished the same download first.
    if (!existsSync(folder)) throw error;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return folder;
}
