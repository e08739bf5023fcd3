import { type Scope, TandemError } from '@tandem/contracts';
import type { Database } from './database';
import type { ApiKey as Row } from './generated/client';

export interface StoredKey extends Omit<Row, 'kind' | 'scope'> {
  kind: 'key' | 'session' | 'link';
  scope: Scope;
}

export class Keys {
  constructor(private readonly database: Database) {}

  /** All that have not expired, with those that were revoked. */
  async list(): Promise<StoredKey[]> {
    const where = { OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] };
    return (await this.database.apiKey.findMany({ where, orderBy: { id: 'asc' } })) as StoredKey[];
  }

  async create(data: Omit<StoredKey, 'id' | 'createdAt' | 'revokedAt'>): Promise<StoredKey> {
    await this.database.apiKey.deleteMany({ where: { expiresAt: { lte: new Date() } } });
    return (await this.database.apiKey.create({ data })) as StoredKey;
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
}
