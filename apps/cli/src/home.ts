import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** `TANDEM_HOME`: the private database, the artifacts, the admin key and the address of the running server. */
export const home = resolve(process.env.TANDEM_HOME || join(homedir(), '.tandem'));

export const keyFile = join(home, 'admin.key');
const addressFile = join(home, 'server.json');

export function makeHome(): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
}

/** The key is made at the first start. Of two first starts at once, one makes it and both use it. */
export function adminKey(): string {
  if (process.env.TANDEM_API_KEY) return process.env.TANDEM_API_KEY;
  if (!existsSync(keyFile)) {
    makeHome();
    const draft = `${keyFile}.${process.pid}`;
    writeFileSync(draft, `${randomBytes(32).toString('base64url')}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(draft, keyFile);
    } catch (error) {
      if (!existsSync(keyFile)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(keyFile, 'utf8').trim();
}

/** Tells other commands where the server is, unless they already know of one. Returns the function that takes it back. */
export function announceServer(url: string): () => void {
  if (!runningServer()) writeFileSync(addressFile, JSON.stringify({ url, pid: process.pid }));
  return () => {
    if (runningServer() === url) rmSync(addressFile);
  };
}

/** A server that was killed leaves its address behind, so its process must still exist. */
export function runningServer(): string | undefined {
  try {
    const { url, pid } = JSON.parse(readFileSync(addressFile, 'utf8')) as { url: string; pid: number };
    process.kill(pid, 0);
    return url;
  } catch {
    return undefined;
  }
}
