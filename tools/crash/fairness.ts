// Sends one key's heaviest requests to a server with a 1 GB heap, while another key searches.
// `npm run bench:fairness -- [--model ID] [WORDS]` runs those whose names have the words.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { memoryMb, type Running, withServer } from '../bench/server-process';
import { HEAVY_REQUESTS, post, type Target, times, word } from './heavy-requests';

const MAX_WAIT_MS = 1000;
const PAUSE_MS = 20;

const { values, positionals } = parseArgs({
  options: { model: { type: 'string', default: 'none' }, send: { type: 'string' } },
  allowPositionals: true,
});

async function fill({ api }: Running): Promise<void> {
  for (const collection of ['many', 'wide', 'odd']) {
    const model = collection === 'many' ? values.model : 'none';
    await api.collections.create.mutate({ collection, model, language: 'en', fields: ['text'] });
  }
  const textOf = (i: number): string => `common ${times(60, (j) => word(1000 + ((i * 31 + j * j) % 5000))).join(' ')}`;
  // Embedding takes far longer than indexing.
  const count = values.model === 'none' ? 20_000 : 1000;
  for (let first = 0; first < count; first += 1000) {
    const documents = times(1000, (i) => ({ id: `${first + i}`, fields: { text: textOf(first + i) } }));
    await api.documents.upsert.mutate({ collection: 'many', documents });
  }
  const wide = times(10, (i) => ({
    id: `${i}`,
    fields: { text: 'common' },
    attributes: { blob: `${i}`.repeat(1.9e6) },
  }));
  await api.documents.upsert.mutate({ collection: 'wide', documents: wide });
  await api.collections.wait.query({ collection: 'many' });
}

/** Another process makes and sends the request, so that making it cannot hold up the searches that are timed here. */
async function sendApart(name: string, target: Target): Promise<number[]> {
  const sender = fork(process.argv[1], ['--send', name]);
  sender.send(target);
  const [statuses] = (await Promise.race([
    once(sender, 'message'),
    once(sender, 'exit').then(() => [[0]]),
  ])) as number[][];
  return statuses;
}

function tally(statuses: number[]): string {
  const count = (status: number): number => statuses.filter((each) => each === status).length;
  return [...new Set(statuses)].map((status) => `${status || 'cut off'} × ${count(status)}`).join(', ');
}

async function measure(server: Running, home: string): Promise<void> {
  const { api, child, url } = server;
  await fill(server);
  const adminKey = readFileSync(join(home, 'admin.key'), 'utf8').trim();
  const [heavy, other] = await Promise.all(
    ['heavy', 'other'].map(async (name) => (await api.keys.create.mutate({ name, scope: 'write' })).secret),
  );
  console.log("| Request | Statuses | Another key's slowest search | Most memory |\n|---|---|---|---|");
  for (const name of Object.keys(HEAVY_REQUESTS).filter((each) => each.includes(positionals.join(' ')))) {
    const sent = sendApart(name, { url, key: heavy, adminKey });
    let [worstMs, mostMb, failed] = [0, 0, 0];
    do {
      const startMs = performance.now();
      const status = await post({ url, key: other }, 'search', { collection: 'many', query: `common ${word(1234)}` });
      if (child.exitCode !== null || child.signalCode) throw new Error(`The server died during: ${name}`);
      failed += Number(status !== 200);
      worstMs = Math.max(worstMs, performance.now() - startMs);
      mostMb = Math.max(mostMb, memoryMb(child));
    } while (await Promise.race([sent.then(() => false), sleep(PAUSE_MS, true)]));
    const wait = `${Math.round(worstMs)} ms${failed ? `, and ${failed} failed` : ''}`;
    console.log(`| ${name} | ${tally(await sent)} | ${wait} | ${Math.round(mostMb)} MB |`);
    if (failed || worstMs > MAX_WAIT_MS) process.exitCode = 1;
  }
}

if (values.send) {
  const [target] = (await once(process, 'message')) as Target[];
  process.send!(await HEAVY_REQUESTS[values.send](target));
} else {
  const home = mkdtempSync(join(tmpdir(), 'tandem-fairness-'));
  const words = ['--max-old-space-size=1024', 'dist/tandem.js', 'up', '--port', '0'];
  await withServer([process.execPath, words], home, (server) => measure(server, home)).finally(() =>
    rmSync(home, { recursive: true }),
  );
}
