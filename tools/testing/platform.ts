import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AppRouter } from '@tandem/server';
import { createTRPCClient, httpLink } from '@trpc/client';
import { folderWith } from './files';

export function clientOf(url: string, key: string) {
  const link = httpLink({ url: `${url}/trpc`, methodOverride: 'POST', headers: { authorization: `Bearer ${key}` } });
  return createTRPCClient<AppRouter>({ links: [link] });
}

/** Vitest runs no `afterAll` in a file whose tests were all skipped, although the file may have started a server. */
const children = new Set<ChildProcess>();
process.on('exit', () => children.forEach((child) => child.kill()));
process.on('SIGTERM', () => process.exit(143));

/** A home folder of its own, and the built `tandem` command to use it with. */
export class Home {
  readonly folder = folderWith();

  constructor(readonly env: Record<string, string> = {}) {}

  get key(): string {
    return this.env.TANDEM_API_KEY ?? readFileSync(join(this.folder, 'admin.key'), 'utf8').trim();
  }

  /** Kills this home's private PostgreSQL, as a crash would. */
  killDatabase(): void {
    process.kill(parseInt(readFileSync(join(this.folder, 'postgres/data/postmaster.pid'), 'utf8')), 'SIGKILL');
  }

  spawn(...words: string[]) {
    const child = spawn(process.execPath, ['dist/tandem.js', ...words], {
      env: { ...process.env, TANDEM_HOME: this.folder, ...this.env },
    });
    children.add(child.on('exit', () => children.delete(child)));
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    const ended = once(child, 'close').then(([code]) => ({ code: code as number, ...output }));
    const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
      child.kill(signal);
      return ended;
    };
    return { child, output, ended, stop };
  }

  /** Returns standard output, and throws if the command fails. */
  async run(...words: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.spawn(...words).ended;
    if (code !== 0) throw new Error(stderr);
    return stdout;
  }

  async json(...words: string[]) {
    return JSON.parse(await this.run(...words, '--json'));
  }

  /** Starts a command that keeps running, and waits for its first line. */
  async start(...words: string[]) {
    const running = this.spawn(...words);
    await Promise.race([
      once(running.child.stdout, 'data'),
      running.ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
    ]);
    return running;
  }

  async serve(command: 'up' | 'serve' = 'up') {
    const running = await this.start(command, '--port', '0');
    const url = /http:\/\/[^/]+/.exec(running.output.stdout)![0];
    return { ...running, url, api: clientOf(url, this.key) };
  }
}
