import { readFileSync } from 'node:fs';
import { Home, plantedFamilies } from '@tandem/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';

const home = new Home();
const { api, stop } = await home.serve();
afterAll(() => stop());

beforeAll(async () => {
  const { data, model } = await plantedFamilies();
  await home.run('import', 'families', data, '--model', model);
  await home.run('tune', 'families', '--epochs', '0');
});

const ndcg = (metrics) => metrics['ndcg@10'];

test('where one family of queries needs BM25 and one the encoder, both QDAPs beat static', async () => {
  const { methods } = await home.json('eval', 'families');
  expect(Math.min(ndcg(methods['qdap-s']), ndcg(methods['qdap-l']))).toBeGreaterThan(ndcg(methods.static) + 0.05);

  const { spec } = (await api.releases.list.query({ collection: 'families' })).find(({ live }) => live);
  const weightsOf = ({ files }) => readFileSync(`${home.folder}/artifacts/${files['model.safetensors']}`);
  expect(spec.method).toMatch(/qdap|ranker/);
  expect(weightsOf(spec.methods['qdap-l'].encoder).equals(weightsOf(spec.encoder))).toBe(false);
  const queries = ['part s3 s3 c9', 'concerning s3 s3 c9'];
  const [part, topic] = await api.searchBatch.query({
    collection: 'families',
    queries,
    method: 'qdap-l',
    explain: true,
  });
  expect([part.hits[0].id, topic.hits[0].id, topic.distribution.length]).toEqual(['c9', 't3', 101]);
});

test('a run that cannot beat the live release leaves it in place, and says why', async () => {
  const { run } = await home.json('tune', 'families', '--epochs', '0');
  expect(run).toMatchObject({
    promoted: false,
    message: expect.stringMatching(/does not beat release 2|could be chance/),
  });
});

test('a step that fails ends the run with its cause', async () => {
  await expect(home.run('tune', 'families', '--temperature', '1e-45')).rejects.toThrow(
    'The fine-tune step failed. Training diverged',
  );
});
