import { execFileSync, execSync, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import getPort from 'get-port';
import which from 'which';

function redisProgram(): string {
  const prefix = resolve('.cache/redis');
  const find = () => which.sync('redis-server', { nothrow: true }) ?? [`${prefix}/bin/redis-server`].find(existsSync);
  if (find()) return find()!;
  const conda = ['micromamba', 'mamba', 'conda'].find((name) => which.sync(name, { nothrow: true }));
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  if (conda)
    execFileSync(conda, [
      'create',
      '-y',
      '-q',
      '-p',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      'redis-server',
    ]);
  else if (which.sync('brew', { nothrow: true })) execSync('brew install redis');
  else execSync(`${sudo}apt-get update && ${sudo}apt-get install -y redis-server`);
  return find()!;
}

/** A real Redis on a free loopback port, installed if the machine has none. */
export async function startRedis(): Promise<{ url: string; stop(): void }> {
  const port = await getPort({ host: '127.0.0.1' });
  const server = spawn(redisProgram(), ['--port', `${port}`, '--bind', '127.0.0.1', '--save', '']);
  await new Promise((ready, fail) => {
    server.stdout.on('data', (text) => String(text).includes('Ready to accept') && ready(undefined));
    server.on('exit', () => fail(new Error('Redis did not start.')));
  });
  return { url: `redis://127.0.0.1:${port}`, stop: () => server.kill() };
}
