import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKPOINT_DOWNLOAD, listCheckpointFolder, writeSafetensors } from '@tandem/dense';
import { downloadModel } from '@tandem/hub';
import { fileWith, folderWith, mockServer, tinyModel } from '@tandem/testing';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';

const source = await tinyModel({ words: ['seed'] });
const FILES = Object.fromEntries(
  (await listCheckpointFolder(source)).map((path) => [path, readFileSync(join(source, path))]),
);
const WEIGHTS = 'model.safetensors';
const PAGE = '<!DOCTYPE html><title>Sign in</title>';
const SOON = { 'retry-after': '0.01' };

afterEach(() => void vi.unstubAllEnvs());

/** A hub with one model. `fault` sees each request first, and returns something if it has answered. */
async function hubWith({ id = 'garden/tiny', files = FILES, gated = false, fault = undefined } = {}) {
  const requests = [];
  const server = await mockServer(({ url, headers }, response) => {
    const { pathname } = new URL(url, server.url);
    const path = pathname === `/api/models/${id}` ? 'listing' : pathname.replace(`/${id}/resolve/abc/`, '');
    const request = { url, path, headers, response, tries: requests.filter((each) => each.path === path).length };
    requests.push(request);
    if (fault?.(request)) return;
    const siblings = Object.keys(files).map((rfilename) => ({ rfilename }));
    if (path === 'listing') return void response.end(JSON.stringify({ sha: 'abc', gated, siblings }));
    if (!files[path]) return void response.writeHead(401).end();
    const [from, { length }] = [Number(/\d+/.exec(headers.range ?? '0')[0]), files[path]];
    if (from) response.writeHead(206, { 'content-range': `bytes ${from}-${length - 1}/${length}` });
    response.end(Buffer.from(files[path]).subarray(from));
  });
  onTestFinished(server.close);
  vi.stubEnv('HF_ENDPOINT', server.url).stubEnv('XDG_CACHE_HOME', folderWith()).stubEnv('HF_TOKEN', 'secret');
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy'])
    vi.stubEnv(name, undefined).stubEnv(name.toUpperCase(), undefined);
  return { ...server, requests, asked: (path) => requests.filter((request) => request.path === path) };
}

const download = (name = 'garden/tiny') => downloadModel(name, CHECKPOINT_DOWNLOAD);
const cacheWith = (files, name = 'garden--tiny') =>
  folderWith(
    Object.fromEntries(
      Object.entries(files).map(([path, bytes]) => [`tandem/models/${name}/${path}`, bytes as Buffer]),
    ),
  );
const without = (path) => Object.fromEntries(Object.entries(FILES).filter(([name]) => name !== path));

function expectWhole(folder) {
  for (const [path, bytes] of Object.entries(FILES))
    expect(readFileSync(join(folder, path)).equals(bytes), path).toBe(true);
}

/** Sends the start of the weights, and then `end`s the response as it likes. */
function cut(response, end = () => response.destroy()) {
  response.writeHead(200, { 'content-length': FILES[WEIGHTS].length });
  response.write(FILES[WEIGHTS].subarray(0, 5000), () => setTimeout(end, 100));
  return true;
}

test.each([
  ['cut', undefined],
  ['stalled', () => {}],
])('a download that is %s goes on from where it stopped', async (_, end) => {
  const hub = await hubWith({ fault: ({ path, tries, response }) => path === WEIGHTS && !tries && cut(response, end) });
  vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '1');
  expectWhole(await download());
  expect(hub.asked(WEIGHTS)[1].headers.range).toMatch(/^bytes=5000-/);
});

test('a cut download begins again on a mirror that knows no ranges', async () => {
  await hubWith({
    fault: ({ path, tries, response }) => path === WEIGHTS && (tries ? response.end(FILES[WEIGHTS]) : cut(response)),
  });
  expectWhole(await download());
});

test('retries are bounded, end in an error that no client repeats, and leave the next download a start', async () => {
  let isDown = true;
  const hub = await hubWith({
    fault: ({ path, tries, response }) =>
      isDown && path === WEIGHTS && (tries ? response.writeHead(503, SOON).end() : cut(response)),
  });
  await expect(download()).rejects.toMatchObject({
    code: 'PRECONDITION_FAILED',
    message: expect.stringMatching(/HTTP 503. Try again/),
  });
  expect(hub.asked(WEIGHTS)).toHaveLength(5);
  isDown = false;
  expectWhole(await download());
  expect(hub.asked(WEIGHTS).at(-1).headers.range).toBe('bytes=4999-');
});

test('a 429 is tried again, unless it asks for a long wait', async () => {
  await hubWith({ fault: ({ tries, response }) => !tries && response.writeHead(429, SOON).end() });
  expectWhole(await download());
  const hub = await hubWith({ fault: ({ response }) => response.writeHead(429, { 'retry-after': '3600' }).end() });
  await expect(download()).rejects.toThrow('HTTP 429. Try again in 3600 seconds.');
  expect(hub.requests).toHaveLength(1);
});

test('a redirect to another host is followed and resumed, without the token', async () => {
  const files = await hubWith({ fault: ({ tries, response }) => !tries && cut(response) });
  await hubWith({
    fault: ({ path, url, response }) =>
      path === WEIGHTS && response.writeHead(302, { location: files.url + url }).end('Found'),
  });
  expectWhole(await download());
  expect(files.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});

test('the proxy variables are followed', async () => {
  const hub = await mockServer((_, response) => response.writeHead(404).end());
  onTestFinished(hub.close);
  const proxy = await hubWith();
  vi.stubEnv('HF_ENDPOINT', hub.url).stubEnv('HTTP_PROXY', proxy.url).stubEnv('NO_PROXY', '127.0.0.1');
  await expect(download()).rejects.toThrow('HTTP 404');
  vi.stubEnv('NO_PROXY', undefined);
  expectWhole(await download());
  expect(proxy.requests[0].url).toBe(`${hub.url}/api/models/garden/tiny`);
});

test('callers at once share one download', async () => {
  const hub = await hubWith();
  for (const folder of await Promise.all([download(), download(), download()])) expectWhole(folder);
  expect(hub.asked(WEIGHTS)).toHaveLength(1);
});

test('a cache folder that cannot be used is named', async () => {
  await hubWith();
  vi.stubEnv('XDG_CACHE_HOME', fileWith('cache', ''));
  await expect(download()).rejects.toMatchObject({
    code: 'PRECONDITION_FAILED',
    message: expect.stringMatching(/cache\/tandem\/models .*Set XDG_CACHE_HOME/),
  });
});

test.each(['listing', 'config.json', 'tokenizer.json', WEIGHTS])(
  'a web page in place of %s is not kept',
  async (replaced) => {
    await hubWith({ fault: ({ path, tries, response }) => path === replaced && !tries && response.end(PAGE) });
    await expect(download()).rejects.toThrow('whether the network wants a sign-in');
    expectWhole(await download());
  },
);

test.each([
  ['a web page for weights', { ...FILES, [WEIGHTS]: PAGE }],
  ['a web page for a file that only an export holds', { ...FILES, 'vocab.txt': PAGE }],
  ['cut weights', { ...FILES, [WEIGHTS]: FILES[WEIGHTS].subarray(0, 9000) }],
  ['a cut tokenizer', { ...FILES, 'tokenizer.json': '{"version' }],
  ['an error for a tokenizer', { ...FILES, 'tokenizer.json': '{"error":"Busy"}' }],
  ['weights that lack tensors', { ...FILES, [WEIGHTS]: writeSafetensors({}) }],
  ['no weights', without(WEIGHTS)],
])('a cached folder with %s is downloaded again', async (_, files) => {
  await hubWith();
  vi.stubEnv('XDG_CACHE_HOME', cacheWith(files));
  const folder = await download();
  expectWhole(folder);
  expect(existsSync(join(folder, 'vocab.txt'))).toBe(false);
});

test.each([
  ['garden/tiny', 'garden--tiny'],
  ['tiny', 'sentence-transformers--tiny'],
  ['tiny', 'tiny'],
])('%s is taken from the cached folder %s without asking the hub', async (name, folder) => {
  const hub = await hubWith();
  vi.stubEnv('XDG_CACHE_HOME', cacheWith(FILES, folder));
  expectWhole(await download(name));
  expect(hub.requests).toEqual([]);
});

test.each([
  ['the "mpnet" architecture is not supported', { ...FILES, 'config.json': '{"model_type":"mpnet"}' }],
  ['tokenizer.json is missing', without('tokenizer.json')],
  ['must first be saved as safetensors', without(WEIGHTS)],
  ['sets truncate_dim to 8', { ...FILES, 'config_sentence_transformers.json': '{"truncate_dim":8}' }],
])('%s: refused before any weights are downloaded', async (cause, files) => {
  const hub = await hubWith({ files });
  await expect(download()).rejects.toThrow(cause);
  expect(hub.asked(WEIGHTS)).toEqual([]);
});

test('a gated model says how to get in', async () => {
  await hubWith({ gated: true, fault: ({ path, response }) => path !== 'listing' && response.writeHead(403).end() });
  await expect(download()).rejects.toThrow(/is gated. Accept its terms at http.*\/garden\/tiny, and set HF_TOKEN/);
});

test.each(['sentence-transformers/tiny', 'tiny'])('a name without an owner finds %s', async (id) => {
  await hubWith({ id });
  expectWhole(await download('tiny'));
  await expect(download('tinny')).rejects.toThrow(/"tinny" is not available.*Check the name/);
});
