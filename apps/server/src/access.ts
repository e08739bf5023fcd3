import { hash, randomBytes } from 'node:crypto';
import { type Caller, LIMITS, TandemError } from '@tandem/contracts';
import { logFailure, repeat } from '@tandem/runtime';
import type { Store, StoredKey } from '@tandem/store';
import { RateLimiterMemory } from 'rate-limiter-flexible';

const REFRESH_MS = 500;
/** How long a request with a secret that is not known here waits to see whether another server has just made it. */
const LOOK_UP_MS = 300;
export const LIFETIME_MS = { key: undefined, session: 12 * 3_600_000, link: 15 * 60_000 };

/** A caller, and the hash of the key that they hold or that their session stands for. */
export interface Identity extends Caller {
  keyHash: string;
}

function hashOf(secret: string): string {
  return hash('sha256', secret);
}

/** Says whom a secret belongs to. The keys are held in memory, so searches go on while the database is down. */
export class Access {
  /** Whether the last attempt to read the keys worked. */
  isCurrent = true;
  private keys = new Map<string, StoredKey>();
  private refreshing?: Promise<void>;
  private readonly signIns = new RateLimiterMemory({ points: LIMITS.signInsPerMinute, duration: 60 });
  private readonly root: Identity;
  close: () => Promise<void> = async () => {};

  /** With a null `rootKey`, everyone is the admin. */
  private constructor(
    private readonly store: Store,
    private readonly rootKey: string | null,
  ) {
    this.root = { name: 'admin', scope: 'admin', collections: [], keyHash: hashOf(rootKey ?? '') };
  }

  static async open(store: Store, rootKey: string | null): Promise<Access> {
    const access = new Access(store, rootKey);
    await access.load();
    access.close = repeat(REFRESH_MS, () => access.refresh(), logFailure('read the API keys'));
    return access;
  }

  /** By what this server knows now. A session or link is good only while its key is. */
  known(secret: string, kind: StoredKey['kind']): Identity | undefined {
    if (this.rootKey === null) return this.root;
    const own = hashOf(secret);
    const keyHash = kind === 'key' ? own : this.valid(own, kind)?.parent;
    if (keyHash === this.root.keyHash) return this.root;
    const key = keyHash ? this.valid(keyHash, 'key') : undefined;
    return key && { name: key.name, scope: key.scope, collections: key.collections, keyHash: key.hash };
  }

  async identify(secret: string, kind: StoredKey['kind']): Promise<Identity | undefined> {
    const known = this.known(secret, kind);
    if (known || !secret) return known;
    await Promise.race([this.refresh().catch(() => {}), new Promise((resolve) => setTimeout(resolve, LOOK_UP_MS))]);
    return this.known(secret, kind);
  }

  /** Returns the secret, which is not stored. A session or link takes the `keyHash` that it is to stand for. */
  async issue(
    kind: StoredKey['kind'],
    { keyHash, ...caller }: Caller & { keyHash?: string },
  ): Promise<{ id: number; secret: string }> {
    if (keyHash && !(await this.signIns.consume(keyHash).catch(() => undefined)))
      throw new TandemError(
        'TOO_MANY_REQUESTS',
        `A key may make ${LIMITS.signInsPerMinute} links and sessions a minute.`,
      );
    const secret = `tandem_${randomBytes(32).toString('base64url')}`;
    const lifetimeMs = LIFETIME_MS[kind];
    const expiresAt = lifetimeMs ? new Date(Date.now() + lifetimeMs) : null;
    const { id } = await this.store.keys.create({
      ...caller,
      kind,
      hash: hashOf(secret),
      parent: keyHash ?? null,
      expiresAt,
    });
    await this.reload();
    return { id, secret };
  }

  async revoke(id: number): Promise<void> {
    await this.store.keys.revoke(id);
    await this.reload();
  }

  /** Ends a session or uses up a link, and says whether it was still there. */
  async spend(secret: string): Promise<boolean> {
    return this.store.keys.spend(hashOf(secret)).finally(() => this.reload());
  }

  private valid(secretHash: string, kind: StoredKey['kind']): StoredKey | undefined {
    const key = this.keys.get(secretHash);
    const isOver = key?.revokedAt || (key?.expiresAt && key.expiresAt.getTime() <= Date.now());
    return key?.kind === kind && !isOver ? key : undefined;
  }

  /** A refresh that is under way may have read the table before the change. */
  async reload(): Promise<void> {
    await this.refreshing?.catch(() => {});
    await this.refresh();
  }

  private refresh(): Promise<void> {
    return (this.refreshing ??= this.load().finally(() => (this.refreshing = undefined)));
  }

  private async load(): Promise<void> {
    const keys = await this.store.keys.list().catch((error: unknown) => {
      this.isCurrent = false;
      throw error;
    });
    this.keys = new Map(keys.map((key) => [key.hash, key]));
    this.isCurrent = true;
  }
}
