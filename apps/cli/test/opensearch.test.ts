import { Home, plantedNicknames } from '@tandem/testing';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';

const { TANDEM_TEST_OPENSEARCH: urls } = process.env;

test.runIf(urls)('on OpenSearch a collection is tuned, promoted, edited, rebuilt and deleted', async () => {
  const [node, collection] = [urls.split(',')[0], 'nicknames'];
  const indexes = async () => Object.keys(await (await fetch(`${node}/tandem-*/_alias`)).json());
  const others = await indexes();
  const own = async () => (await indexes()).filter((name) => !others.includes(name));
  const home = new Home({ OPENSEARCH_URL: urls });
  const { api, stop } = await home.serve();
  onTestFinished(() => stop());
  const { data, model } = await plantedNicknames();
  await home.run('import', collection, data, '--model', model);
  const { run } = await home.json(
    'tune',
    collection,
    '--learning-rate',
    '0.003',
    '--batch-size',
    '16',
    '--epochs',
    '8',
    '--field-vectors',
  );
  expect(run).toMatchObject({ promoted: true });
  const best = async (query, method) => (await api.search.query({ collection, query, method })).hits[0].id;
  for (const method of ['dense', 'qdap-s', 'qdap-l', 'ranker']) expect(await best('nick3 f1', method)).toBe('d3');

  await api.documents.upsert.mutate({ collection, documents: [{ id: 'late', fields: { text: 'f1 f2 f3' } }] });
  expect(await best('f2', 'bm25')).toBe('late');
  await home.run('rollback', collection);
  expect(await best('f1 f2 f3', 'dense')).toBe('late');
  expect((await home.json('doctor')).problems).toEqual([]);

  await fetch(`${node}/${(await own()).join()}`, { method: 'DELETE' });
  await expect.poll(() => best('f1 f2 f3', 'static').catch(() => undefined), { timeout: 60_000 }).toBe('late');
  await api.collections.delete.mutate({ collection });
  expect(await own()).toEqual([]);
});

test('an OpenSearch that cannot be reached is named, without its password', async () => {
  const home = new Home({ OPENSEARCH_URL: `http://admin:hunter2@127.0.0.1:${await getPort({ host: '127.0.0.1' })}` });
  const { code, stdout, stderr } = await home.spawn('doctor').ended;
  expect([code, stdout]).toEqual([1, expect.stringMatching(/PROBLEM +OpenSearch failed: .*ECONNREFUSED/)]);
  expect(stdout + stderr).not.toContain('hunter2');
});
