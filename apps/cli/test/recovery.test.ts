import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { once } from 'node:events';
import { clientOf, folderWith, Home, plantedNicknames } from '@tandem/testing';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';

const collection = 'nicknames';
const { data, model } = await plantedNicknames();
const home = new Home();
let server = await home.serve();
afterAll(() => server.stop());
beforeEach(async () => {
  if (server.child.exitCode !== null) server = await home.serve();
});
await home.run('import', collection, data, '--model', model);
await home.run('tune', collection, '--epochs', '2', '--learning-rate', '0.01', '--promote', 'always');
const { secret } = await server.api.keys.create.mutate({ name: 'shop', scope: 'write' });

const search = (api = server.api, method = 'ranker') =>
  api.search.query({ collection, query: 'nick3 name4', method, explain: true });
const expected = await search();
const pathOf = (key) => `${home.folder}/artifacts/${key}`;
/** Overwrites an artifact until the end of the test. */
function damage(key) {
  const bytes = readFileSync(pathOf(key));
  onTestFinished(() => writeFileSync(pathOf(key), bytes));
  writeFileSync(pathOf(key), 'rot');
}
const keysOfKind = (kind) =>
  readdirSync(pathOf('')).filter((key) => readFileSync(pathOf(key)).subarray(0, 30).includes(kind));

test('a backup restores everything into a new home, and never over a used one or in part', async () => {
  const folder = folderWith();
  await home.run('backup', folder);
  await expect(home.run('restore', folder)).rejects.toThrow('has collections or keys');

  const [other, broken] = [new Home(), folderWith()];
  const restored = await other.serve('serve');
  cpSync(folder, broken, { recursive: true });
  writeFileSync(`${broken}/artifacts/${readdirSync(`${broken}/artifacts`)[0]}`, 'rot');
  await expect(other.run('restore', broken)).rejects.toThrow('is damaged');
  await other.run('restore', folder);

  const api = clientOf(restored.url, secret);
  const everything = (client) =>
    Promise.all(
      [client.releases.list, client.runs.list, client.judgments.list, client.documents.list].map((list) =>
        list.query({ collection }),
      ),
    );
  expect(await everything(api)).toEqual(await everything(server.api));
  expect(await search(api)).toEqual(expected);
  await api.collections.create.mutate({ collection: 'next', model: 'none' });
  await restored.stop();
});

test('search goes on while PostgreSQL is down, and the private one comes back by itself', async () => {
  home.killDatabase();
  const api = clientOf(server.url, secret);
  const write = () =>
    api.judgments.upsert.mutate({ collection, queries: [{ id: 'late', text: 'late' }] }).then(
      () => true,
      () => false,
    );
  do expect(await search(api)).toEqual(expected);
  while (!(await write()));
});

test('damaged vectors and a damaged index are named, and rebuilt', async () => {
  await server.stop();
  const damaged = [...keysOfKind('vectors'), ...keysOfKind('inverted-index')];
  for (const key of damaged) damage(key);
  const { code, stdout } = await home.spawn('doctor').ended;
  expect([code, stdout.match(/PROBLEM .* is damaged.* rebuilt/g).length]).toEqual([1, damaged.length]);
  server = await home.serve();
  await server.api.collections.wait.query({ collection });
  expect(await search()).toEqual(expected);
  expect(server.output.stderr).toMatch(/Rebuilding an inverted index. Artifact \w+ is damaged[^]*Rebuilding vectors/);
});

test('a release whose checkpoint is damaged is named, and never goes live', async () => {
  // The first release was live a moment ago, so the server may still have it loaded.
  await server.stop();
  server = await home.serve();
  const [first] = await server.api.releases.list.query({ collection });
  damage(first.spec.encoder.files['model.safetensors']);
  await expect(home.run('rollback', collection)).rejects.toThrow(/Artifact \w+ is damaged/);
  expect((await home.spawn('doctor').ended).stdout).toContain('part of release 1 of "nicknames", which only a backup');
  expect(await search()).toEqual(expected);
});

test('SIGTERM lets a request in hand finish', async () => {
  const body = JSON.stringify({ collection, query: 'name4' });
  const headers = {
    authorization: `Bearer ${secret}`,
    'content-type': 'application/json',
    'content-length': body.length,
    expect: '100-continue',
  };
  const slow = request(`${server.url}/api/search`, { method: 'POST', headers });
  await once(slow, 'continue');
  const stopped = server.stop();
  await expect
    .poll(
      () =>
        fetch(`${server.url}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        ),
      { timeout: 30_000 },
    )
    .toBe(false);
  const [response] = await once(slow.end(body), 'response');
  expect(JSON.parse((await response.toArray()).join('')).hits[0].id).toBe('d4');
  expect((await stopped).code).toBe(0);
});
