import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import which from 'which';
import { folderWith } from './files';

/** Debian puts it in /usr/sbin, which is not on every user's path. */
export const pgBouncerProgram = which.sync('pgbouncer', { nothrow: true, path: `${process.env.PATH}:/usr/sbin` });

/** A real PgBouncer on loopback, before the database at `databaseUrl`. */
export async function startPgBouncer(databaseUrl: string, mode: 'session' | 'transaction') {
  const url = new URL(databaseUrl);
  const port = await getPort({ host: '127.0.0.1' });
  const settings = [
    '[databases]',
    `* = host=${url.hostname} port=${url.port} user=${url.username} password=${url.password}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    `pool_mode = ${mode}`,
  ];
  const folder = folderWith({ 'pgbouncer.ini': settings.join('\n') });
  chmodSync(folder, 0o755);
  const asUser = process.getuid?.() === 0 ? ['--user', 'nobody'] : [];
  const server = spawn(pgBouncerProgram!, [...asUser, join(folder, 'pgbouncer.ini')]);
  const ended = once(server, 'exit');
  await new Promise((ready, fail) => {
    server.stderr.on('data', (text) => String(text).includes('process up') && ready(undefined));
    void ended.then(() => fail(new Error('PgBouncer did not start.')));
  });
  url.port = String(port);
  return { url: url.href, stop: async () => void (server.kill('SIGKILL'), await ended) };
}
