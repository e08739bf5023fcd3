import { createHash, type Hash, randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { artifactKeySchema, type Artifacts, TandemError } from '@tandem/contracts';
import { forEachYielding, rangesOf } from '@tandem/runtime';

const OWNER = '.owner-';
const PARTIAL = '.partial-';
/** A partial file that has not grown for this long was left by a crash. */
const ABANDONED_AFTER_MS = 3_600_000;
const HASHED_AT_ONCE_BYTES = 2 ** 20;

type Chunks = AsyncIterable<Uint8Array>;

/** Named files in one place. A file is whole and durable, or absent. */
export interface Files {
  write(name: string, bytes: Uint8Array): Promise<void>;
  /** Undefined if there is no such file. */
  read(name: string): Promise<Uint8Array | undefined>;
  /** Stores a local file, which it may move. */
  writeFrom(name: string, path: string): Promise<void>;
  /** `read`, a piece at a time. */
  stream(name: string): Promise<Chunks | undefined>;
  /** Where files wait for `writeFrom`, if that moves them. */
  folder?: string;
  names(): Promise<string[]>;
  writtenMs(name: string): Promise<number>;
  delete(name: string): Promise<void>;
}

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

function explainFullDisk(cause: NodeJS.ErrnoException): never {
  throw cause.code === 'ENOSPC'
    ? new TandemError('PRECONDITION_FAILED', 'The disk for artifacts is full.', { cause })
    : cause;
}

/** Has `content` in a file of its own for as long as `use` takes. */
async function withPartial<T>(
  folder: string,
  content: Uint8Array | Chunks,
  use: (path: string) => Promise<T>,
): Promise<T> {
  const path = join(folder, PARTIAL + randomUUID());
  await mkdir(folder, { recursive: true });
  try {
    await writeFile(path, content, { flush: true });
    return await use(path);
  } finally {
    await rm(path, { force: true });
  }
}

async function deleteAbandoned(folder: string): Promise<void> {
  for (const name of (await readdir(folder).catch(ignoreMissing)) ?? []) {
    const file = name.startsWith(PARTIAL) && (await stat(join(folder, name)).catch(ignoreMissing));
    if (file && file.mtimeMs < Date.now() - ABANDONED_AFTER_MS) await rm(join(folder, name), { force: true });
  }
}

export function localFiles(folder: string): Files {
  const writeFrom = async (name: string, path: string): Promise<void> => {
    await rename(path, join(folder, name));
    // The new name is durable only once its folder is.
    const handle = await open(folder);
    await handle.sync().finally(() => handle.close());
  };
  return {
    folder,
    writeFrom,
    write: (name, bytes) => withPartial(folder, bytes, (path) => writeFrom(name, path)),
    read: (name) => readFile(join(folder, name)).catch(ignoreMissing),
    stream: async (name) => (await open(join(folder, name)).catch(ignoreMissing))?.createReadStream(),
    names: () => readdir(folder),
    writtenMs: async (name) => (await stat(join(folder, name))).mtimeMs,
    delete: (name) => rm(join(folder, name), { force: true }),
  };
}

async function checksumOf(bytes: Uint8Array): Promise<string> {
  const hash = createHash('sha256');
  await forEachYielding(rangesOf(bytes.length, HASHED_AT_ONCE_BYTES), (range) => hash.update(bytes.subarray(...range)));
  return hash.digest('hex');
}

async function* hashed(chunks: Chunks, hash: Hash): Chunks {
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
}

export function missingArtifact(key: string): TandemError {
  return new TandemError('NOT_FOUND', `Artifact ${key} is missing.`);
}

function requireChecksum(key: string, checksum: string): void {
  if (checksum !== key) throw new TandemError('PRECONDITION_FAILED', `Artifact ${key} is damaged.`);
}

/** Artifacts as files named by their checksum. */
export class StoredArtifacts implements Artifacts {
  constructor(private readonly files: Files) {}

  async put(bytes: Uint8Array): Promise<string> {
    const key = await checksumOf(bytes);
    await this.files.write(key, bytes).catch(explainFullDisk);
    return key;
  }

  /** `put`, without holding the file in memory. */
  async putStream(chunks: Chunks): Promise<string> {
    const [folder, hash] = [this.files.folder ?? join(tmpdir(), 'tandem-uploads'), createHash('sha256')];
    await deleteAbandoned(folder);
    return withPartial(folder, hashed(chunks, hash), async (path) => {
      const key = hash.digest('hex');
      await this.files.writeFrom(key, path);
      return key;
    }).catch(explainFullDisk);
  }

  async get(key: string): Promise<Uint8Array> {
    const bytes = await this.files.read(key);
    if (!bytes) throw missingArtifact(key);
    requireChecksum(key, await checksumOf(bytes));
    return bytes;
  }

  /** `get`, without holding the file in memory. Damage is found, and thrown, only after the last piece. */
  async *stream(key: string): Chunks {
    const chunks = await this.files.stream(key);
    if (!chunks) throw missingArtifact(key);
    const hash = createHash('sha256');
    yield* hashed(chunks, hash);
    requireChecksum(key, hash.digest('hex'));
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
