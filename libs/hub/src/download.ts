import { createReadStream } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf, TandemError } from '@tandem/contracts';
import { cacheFolder } from '@tandem/runtime';
import pRetry from 'p-retry';
import { lock } from 'proper-lockfile';
import { Hub, type Repository } from './hub-client';

/** The checks throw a TandemError that says what is wrong with a folder. */
export interface DownloadOptions {
  wanted: (path: string) => boolean;
  /** Runs before the weights are downloaded. `paths` are the files that the folder will have. */
  checkSettings?: (folder: string, paths: string[]) => Promise<void>;
  /** Runs on a whole folder, whether it is new or cached. */
  check?: (folder: string) => Promise<void>;
  /** Whose model a name without an owner is, if they have one of that name. */
  owner?: string;
  onProgress?: (progress: { path: string; fraction: number }) => void;
}

/** A live holder's download ends by its own timeouts, and a dead holder's lock goes stale. */
function lockInTurn(path: string): Promise<() => Promise<void>> {
  return pRetry(() => lock(path, { realpath: false, onCompromised: () => {} }), {
    retries: Infinity,
    factor: 1,
    minTimeout: 200,
    shouldRetry: ({ error }) => (error as NodeJS.ErrnoException).code === 'ELOCKED',
  });
}

function folderOf(id: string, prefix = ''): string {
  return join(cacheFolder('models'), prefix + id.replace('/', '--'));
}

/** A captive portal or a filtering proxy answers for any file with a page, and status 200. */
async function refuseWebPages(folder: string, paths: string[]): Promise<void> {
  for (const path of paths) {
    if (
      !/^\s*<(!doctype|html|head|body|\?xml|!--)/i.test(await text(createReadStream(join(folder, path), { end: 255 })))
    )
      continue;
    const advice = 'Check HF_ENDPOINT, and whether the network wants a sign-in.';
    throw new TandemError('BAD_REQUEST', `a web page came in place of ${path}. ${advice}`);
  }
}

async function checkFolder(folder: string, { wanted, check }: DownloadOptions): Promise<void> {
  await refuseWebPages(folder, (await readdir(folder, { recursive: true })).filter(wanted));
  await check?.(folder);
}

async function isUsable(folder: string, options: DownloadOptions): Promise<boolean> {
  return checkFolder(folder, options).then(
    () => true,
    () => false,
  );
}

/** Downloads into `folder`, which keeps what a failed download had got. */
async function fill(folder: string, hub: Hub, repository: Repository, options: DownloadOptions): Promise<void> {
  const paths = repository.paths.filter(options.wanted);
  const weights = paths.filter((path) => path.endsWith('.safetensors'));
  const settings = paths.filter((path) => !weights.includes(path));
  const download = (path: string): Promise<void> =>
    hub.download(repository, path, join(folder, path), (fraction) => options.onProgress?.({ path, fraction }));
  const refuse = async (cause: unknown): Promise<never> => {
    await rm(folder, { recursive: true });
    if (!(cause instanceof TandemError)) throw cause;
    throw new TandemError('BAD_REQUEST', `The model "${repository.id}" cannot be used: ${cause.message}`, { cause });
  };
  await mkdir(folder, { recursive: true });
  for (const path of settings) await download(path);
  await refuseWebPages(folder, settings).catch(refuse);
  await options.checkSettings?.(folder, paths).catch(refuse);
  for (const path of weights) await download(path);
  await checkFolder(folder, options).catch(refuse);
}

async function cache(hub: Hub, repository: Repository, options: DownloadOptions): Promise<string> {
  const [folder, partial] = [folderOf(repository.id), folderOf(repository.id, '.partial-')];
  await mkdir(cacheFolder('models'), { recursive: true });
  const release = await lockInTurn(partial);
  try {
    // Another process may have had its turn first.
    if (await isUsable(folder, options)) return folder;
    const filled = join(partial, repository.commit);
    await fill(filled, hub, repository, options);
    await rm(folder, { recursive: true, force: true });
    await rename(filled, folder);
    await rm(partial, { recursive: true });
    return folder;
  } finally {
    await release().catch(() => {});
  }
}

/** Returns the model's folder in the user's cache. It is downloaded if it is absent, or fails its checks. */
export async function downloadModel(name: string, options: DownloadOptions): Promise<string> {
  const ids = name.includes('/') || !options.owner ? [name] : [`${options.owner}/${name}`, name];
  for (const id of ids) if (await isUsable(folderOf(id), options)) return folderOf(id);
  const hub = await Hub.open();
  try {
    return await cache(hub, await hub.find(ids), options);
  } catch (cause) {
    if (cause instanceof TandemError) throw cause;
    const message = `Could not keep the model "${name}" in ${cacheFolder('models')} (${messageOf(cause)}). Set XDG_CACHE_HOME to a folder that is writable and has room.`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  } finally {
    await hub.close();
  }
}
