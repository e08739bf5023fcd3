import { type Caller, LIMITS, type Scope, TandemError } from '@tandem/contracts';
import { missingArtifact } from './artifacts';
import type { Database } from './database';
import type { ApiKey as Row } from './generated/client';

export interface StoredKey extends Omit<Row, 'kind' | 'scope'> {
  kind: 'key' | 'session' | 'link';
  scope: Scope;
}

/** How many sessions and links one key may have. A newer one ends the oldest. */
const MOST_KEPT = { session: LIMITS.sessions, link: LIMITS.links };
/** An upload that nothing came to use has long been deleted by then. */
const UPLOAD_KEPT_MS = 30 * 24 * 3_600_000;

/** The values in a release's spec that can be artifacts' keys. A name or a fingerprint may only look like one. */
function artifactsIn(spec: unknown): unknown[] {
  if (typeof spec !== 'object' || !spec) return [spec];
  return Object.entries(spec).flatMap(([name, value]) =>
    ['name', 'fingerprint'].includes(name) ? [] : artifactsIn(value),
  );
}

export class Keys {
  constructor(private readonly database: Database) {}

  /** All that have not expired, with those that were revoked. */
  async list(): Promise<StoredKey[]> {
    const where = { OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] };
    return (await this.database.apiKey.findMany({ where, orderBy: { id: 'asc' } })) as StoredKey[];
  }

  async create(data: Omit<StoredKey, 'id' | 'createdAt' | 'revokedAt'>): Promise<StoredKey> {
    const { kind, parent } = data;
    const created = (await this.database.apiKey.create({ data })) as StoredKey;
    if (kind === 'key') return created;
    await this.database.$executeRaw`
      DELETE FROM "ApiKey" WHERE "expiresAt" <= ${new Date()} OR id IN (
        SELECT id FROM "ApiKey" WHERE kind = ${kind} AND parent = ${parent} ORDER BY id DESC OFFSET ${MOST_KEPT[kind]})`;
    return created;
  }

  async revoke(id: number): Promise<void> {
    const where = { id, kind: 'key', revokedAt: null };
    const { count } = await this.database.apiKey.updateMany({ where, data: { revokedAt: new Date() } });
    if (!count) throw new TandemError('NOT_FOUND', `There is no key ${id} in use.`);
  }

  /** Ends a session or uses up a link. Of two calls at once, only one gets true. */
  async spend(hash: string): Promise<boolean> {
    return (await this.database.apiKey.deleteMany({ where: { hash, kind: { not: 'key' } } })).count > 0;
  }

  async recordUpload(keyHash: string, artifact: string): Promise<void> {
    const { upload } = this.database;
    await upload.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - UPLOAD_KEPT_MS) } } });
    const row = { keyHash, artifact };
    await upload.upsert({ where: { keyHash_artifact: row }, create: row, update: { createdAt: new Date() } });
  }

  /**
   * A key reaches its own uploads, and the releases of the collections that it reaches. Any other artifact is missing to
   * it, so that it cannot learn whether someone else has stored a file.
   */
  async requireArtifacts({ keyHash, collections }: Caller & { keyHash: string }, artifacts: string[]): Promise<void> {
    if (artifacts.length === 0) return;
    const own = await this.database.upload.findMany({ where: { keyHash, artifact: { in: artifacts } } });
    const others = artifacts.filter((key) => !own.some(({ artifact }) => artifact === key));
    if (others.length === 0) return;
    const where = collections.length ? { collection: { name: { in: collections } } } : {};
    const releases = await this.database.release.findMany({ where, select: { spec: true } });
    const released = new Set(artifactsIn(releases));
    const foreign = others.find((key) => !released.has(key));
    if (foreign) throw missingArtifact(foreign);
  }
}
