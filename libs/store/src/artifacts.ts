import { hash, randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { artifactKeySchema, type Artifacts, TandemError } from '@tandem/contracts';

const OWNER = '.owner-';

/** Named files in one place. A file is whole and durable, or absent. */
export interface Files {
  write(name: string, bytes: Uint8Array): Promise<void>;
  /** Undefined if there is no such file. */
  read(name: string): Promise<Uint8Array | undefined>;
  names(): Promise<string[]>;
  writtenMs(name: string): Promise<number>;
  delete(name: string): Promise<void>;
}

export function folderFiles(folder: string): Files {
  return {
    async write(name, bytes) {
      const partial = join(folder, `.partial-${randomUUID()}`);
      await mkdir(folder, { recursive: true });
      try {
        await writeFile(partial, bytes, { flush: true });
        await rename(partial, join(folder, name));
      } finally {
        await rm(partial, { force: true });
      }
      // The new name is durable only once its folder is.
      const handle = await open(folder);
      await handle.sync().finally(() => handle.close());
    },
    read: (name) =>
      readFile(join(folder, name)).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'ENOENT') throw error;
        return undefined;
      }),
    names: () => readdir(folder),
    writtenMs: async (name) => (await stat(join(folder, name))).mtimeMs,
    delete: (name) => rm(join(folder, name), { force: true }),
  };
}

/** Artifacts as files named by their checksum. */
export class StoredArtifacts implements Artifacts {
  constructor(private readonly files: Files) {}

  async put(bytes: Uint8Array): Promise<string> {
    const key = hash('sha256', bytes);
    await this.files.write(key, bytes).catch((cause: NodeJS.ErrnoException) => {
      throw cause.code === 'ENOSPC'
        ? new TandemError('PRECONDITION_FAILED', 'The disk for artifacts is full.', { cause })
        : cause;
    });
    return key;
  }

  async get(key: string): Promise<Uint8Array> {
    const bytes = await this.files.read(key);
    if (!bytes) throw new TandemError('NOT_FOUND', `Artifact ${key} is missing.`);
    if (hash('sha256', bytes) !== key) throw new TandemError('PRECONDITION_FAILED', `Artifact ${key} is damaged.`);
    return bytes;
  }

  delete(key: string): Promise<void> {
    return this.files.delete(key);
  }

  async keys(): Promise<string[]> {
    return (await this.files.names()).filter((name) => artifactKeySchema.safeParse(name).success);
  }

  writtenMs(key: string): Promise<number> {
    return this.files.writtenMs(key);
  }

  /** Records that an installation keeps artifacts here. */
  async claim(installation: string): Promise<void> {
    if (!(await this.files.read(OWNER + installation))) await this.files.write(OWNER + installation, new Uint8Array());
  }

  async owners(): Promise<string[]> {
    return (await this.files.names()).filter((name) => name.startsWith(OWNER)).map((name) => name.slice(OWNER.length));
  }
}
