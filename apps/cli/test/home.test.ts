// A home outlives crashes, interruptions and upgrades of the machine's PostgreSQL.
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { folderWith, Home } from '@tandem/testing';
import { expect, onTestFinished, test } from 'vitest';

const WAIT = { timeout: 120_000, interval: 5 };
const pidFileOf = (home) => `${home.folder}/postgres/data/postmaster.pid`;
const home = new Home();
await home.run('collections');

test('the address of a killed server is not believed, though its pid and ports have passed to others', async () => {
  const file = `${home.folder}/server.json`;
  const killed = await home.serve('serve');
  await expect(home.run('up', '--port', '0')).rejects.toThrow(`already running for this home, at ${killed.url}`);
  await killed.stop('SIGKILL');
  const address = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...address, pid: process.pid }));
  const stranger = createServer((socket) => socket.end('hello'));
  await once(stranger.listen(address.witness.port, '127.0.0.1'), 'listening');
  onTestFinished(() => stranger.close());

  const next = await home.serve();
  expect(await home.run('dashboard')).toContain(next.url);
  await next.stop();
  expect([existsSync(file), existsSync(pidFileOf(home))]).toEqual([false, false]);
});

test.each([
  ['collections', 'SIGINT'],
  ['doctor', 'SIGHUP'],
])('%s leaves no PostgreSQL running if it gets %s while that starts', async (command, signal) => {
  const running = home.spawn(command);
  await expect.poll(() => existsSync(pidFileOf(home)), WAIT).toBe(true);
  expect(await running.stop(signal)).toMatchObject({ code: 1, stderr: expect.stringContaining('Interrupted.') });
  expect(existsSync(pidFileOf(home))).toBe(false);
});

test('nor does Ctrl-C again and again', async () => {
  const running = home.spawn('up', '--port', '0');
  await expect.poll(() => existsSync(pidFileOf(home)), WAIT).toBe(true);
  const again = setInterval(() => running.child.kill('SIGINT'), 50);
  await running.ended.finally(() => clearInterval(again));
  expect(existsSync(pidFileOf(home))).toBe(false);
});

test("a home's own major version of PostgreSQL is installed beside the others, or else the advice names it", async () => {
  // The installer is a script that notes what it was asked. No machine has a PostgreSQL 9000.
  const programs = folderWith({ micromamba: '#!/bin/sh\necho "$@" > "$0.asked"\n' });
  chmodSync(`${programs}/micromamba`, 0o755);
  const moved = new Home({ PATH: programs });
  const made = folderWith({ 'postgres/data/PG_VERSION': '9000\n' });
  moved.env.TANDEM_HOME = made;
  const { code, stderr } = await moved.spawn('backup', folderWith()).ended;
  expect(readFileSync(`${programs}/micromamba.asked`, 'utf8')).toMatch(/-p \S+\/postgresql-9000 .* postgresql=9000/);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/made by PostgreSQL 9000.*Install it beside any other/)]);
  expect(stderr).not.toContain('DATABASE_URL');
});
