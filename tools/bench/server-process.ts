import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AppRouter } from '@tandem/server';
import { createTRPCClient, httpLink, type TRPCClient } from '@trpc/client';
import fetch from 'node-fetch';

export interface Running {
  api: TRPCClient<AppRouter>;
  child: ChildProcess;
  url: string;
}

export function tandemCommand(...words: string[]): [string, string[]] {
  return [process.execPath, ['dist/tandem.js', ...words]];
}

/** Runs `tandem` to its end without holding up this process. */
export async function runTandem(home: string, ...words: string[]): Promise<void> {
  const child = spawn(...tandemCommand(...words), { env: { ...process.env, TANDEM_HOME: home } });
  const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, 'close'), child.stdout.resume()]);
  if (code !== 0) throw new Error(stderr.join('').slice(-2000));
}

/** Runs a server, Tandem's or a peer's, from when it prints its address until `work` ends. */
export async function withServer<T>(
  command: [string, string[]],
  home: string,
  work: (server: Running) => Promise<T>,
): Promise<T> {
  const child = spawn(...command, { env: { ...process.env, TANDEM_HOME: home }, stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const [line] = await Promise.race([once(child.stdout, 'data'), closed]);
  const [url] = /http:\/\/[\d.:]+/.exec(String(line))!;
  const headers = { authorization: `Bearer ${readFileSync(join(home, 'admin.key'), 'utf8').trim()}` };
  // The client shares the cores, and this fetch takes less of them than the built-in one.
  const api = createTRPCClient<AppRouter>({
    links: [httpLink({ url: `${url}/trpc`, headers, methodOverride: 'POST', fetch: fetch as never })],
  });
  try {
    return await work({ api, child, url });
  } finally {
    child.kill();
    await closed;
  }
}

/** Resident memory, on Linux. */
export function memoryMb({ pid }: ChildProcess): number {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
}
