import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';

/** `TANDEM_HOME`: the private database, the artifacts, the admin key and the address of the running server. */
export const home = resolve(process.env.TANDEM_HOME || join(homedir(), '.tandem'));

export const keyFile = join(home, 'admin.key');
const addressFile = join(home, 'server.json');
const WITNESS_TIMEOUT_MS = 10_000;

interface Address {
  url: string;
  pid: number;
  witness?: { port: number; word: string };
}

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

/**
 * Tells other commands where the server is, unless they already know of one. Returns the function that takes it back.
 * A killed server leaves its address behind, and its pid and port may pass to another program. So the address comes
 * with a loopback port, on which this process says a word that only it and the file have.
 */
export async function announceServer(url: string): Promise<() => void> {
  if (await runningServer()) return () => {};
  const word = randomUUID();
  const witness = createServer((socket) => socket.on('error', () => {}).end(word, () => socket.destroy())).unref();
  await once(witness.listen(0, '127.0.0.1'), 'listening');
  const { port } = witness.address() as AddressInfo;
  writeFileSync(addressFile, JSON.stringify({ url, pid: process.pid, witness: { port, word } } satisfies Address));
  return () => {
    witness.close();
    if (readAddress()?.witness?.word === word) rmSync(addressFile);
  };
}

function readAddress(): Address | undefined {
  try {
    return JSON.parse(readFileSync(addressFile, 'utf8')) as Address;
  } catch {
    return undefined;
  }
}

export async function runningServer(): Promise<string | undefined> {
  const { url, witness } = readAddress() ?? {};
  if (!witness) return undefined;
  const socket = connect({ host: '127.0.0.1', port: witness.port, signal: AbortSignal.timeout(WITNESS_TIMEOUT_MS) });
  return (await text(socket).catch(() => '')) === witness.word ? url : undefined;
}
