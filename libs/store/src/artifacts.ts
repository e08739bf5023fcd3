import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Artifacts, TandemError } from '@tandem/contracts';

function checksum(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** Artifacts as files named by their checksum. A file is on disk, whole, before its key is returned. */
export class FolderArtifacts implements Artifacts {
  constructor(private readonly folder: string) {}

  async put(bytes: Uint8Array): Promise<string> {
    const key = checksum(bytes);
    const partial = join(this.folder, `.partial-${randomUUID()}`);
    await mkdir(this.folder, { recursive: true });
    try {
      await writeFile(partial, bytes, { flush: true });
      await rename(partial, join(this.folder, key));
    } finally {
      await rm(partial, { force: true });
    }
    return key;
  }

  async get(key: string): Promise<Uint8Array> {
    const bytes = await readFile(join(this.folder, key)).catch((cause: NodeJS.ErrnoException) => {
      throw cause.code === 'ENOENT' ? new TandemError('NOT_FOUND', `Artifact ${key} is missing.`, { cause }) : cause;
    });
    if (checksum(bytes) !== key) throw new TandemError('PRECONDITION_FAILED', `Artifact ${key} is damaged.`);
    return bytes;
  }
}
