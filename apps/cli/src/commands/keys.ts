import type { Caller } from '@tandem/contracts';
import { note, printJson, printTable } from '../output';
import { withSession } from '../session';

export async function listKeysCommand({ json }: { json?: boolean }): Promise<void> {
  const keys = await withSession({ trainer: false }, ({ api }) => api.keys.list.query());
  if (json) return printJson({ keys });
  printTable(
    ['key', 'name', 'scope', 'collections', 'made', 'revoked'],
    keys.map(({ id, name, scope, collections, createdAt, revokedAt }) => [
      id,
      name,
      scope,
      collections.join(', ') || 'all',
      createdAt,
      revokedAt ?? '',
    ]),
  );
}

export async function createKeyCommand(
  name: string,
  { json, ...settings }: Partial<Caller> & { json?: boolean },
): Promise<void> {
  const key = await withSession({ trainer: false }, ({ api }) => api.keys.create.mutate({ name, ...settings }));
  if (json) return printJson(key);
  note(`Made key ${key.id}. It is shown only this once.`);
  console.log(key.secret);
}

export async function revokeKeyCommand(id: number): Promise<void> {
  await withSession({ trainer: false }, ({ api }) => api.keys.revoke.mutate({ id }));
  console.log(`Key ${id} is revoked.`);
}
