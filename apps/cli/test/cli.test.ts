import { existsSync, readFileSync, statSync } from 'node:fs';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileWith, folderWith, Home, plantedNicknames } from '@tandem/testing';
import { afterAll, describe, expect, test } from 'vitest';

const SAMPLE = 'examples/sample';

test('without a server, a command starts the platform for itself and stops it after', async () => {
  const home = new Home();
  const { code, stdout, stderr } = await home.spawn('import', 'help', SAMPLE, '--model', 'none').ended;
  expect([code, stdout]).toEqual([
    0,
    `Imported 46 documents, 276 queries and 276 judgments into "help".
Documents: 46 added, 0 changed, 0 unchanged.
Queries: 276 added, 0 changed, 0 unchanged.
Judgments: 276 added, 0 changed, 0 unchanged.
Nothing was skipped.
`,
  ]);
  expect(stderr).toContain('Language: English (detected');
  expect((await home.json('search', 'help', 'E12')).hits[0]).toMatchObject({
    id: 'vent-jam',
    attributes: { topic: 'vent' },
  });
  expect(existsSync(`${home.folder}/postgres/data/postmaster.pid`)).toBe(false);
  expect(statSync(`${home.folder}/admin.key`).mode & 0o077).toBe(0);
});

test('after a kill, the next command adopts the database', async () => {
  const home = new Home();
  const server = await home.serve('serve');
  await home.run('import', 'help', SAMPLE, '--model', 'none');
  await server.stop('SIGKILL');
  expect((await home.json('collections')).collections).toMatchObject([{ name: 'help', counts: { documents: 46 } }]);
  expect(existsSync(`${home.folder}/postgres/data/postmaster.pid`)).toBe(false);
});

describe('against a running server', async () => {
  const hub = createServer((_, response) => response.writeHead(404).end()).listen(0, '127.0.0.1');
  await once(hub, 'listening');
  const home = new Home({ HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}` });
  const server = await home.serve();
  afterAll(async () => {
    hub.close();
    await server.stop();
  });
  await home.run('import', 'help', SAMPLE, '--model', 'none');
  await home.run('import', 'bare', `${SAMPLE}/corpus.jsonl`, '--model', 'none');

  test('a TREC run scores as the collection does, and runs can be fused', async () => {
    const [run, qrels] = [`${folderWith()}/run.trec`, `${SAMPLE}/qrels/test.tsv`];
    await home.run('search', 'help', '--queries', `${SAMPLE}/queries.jsonl`, '--trec', run);
    const expected = (await home.json('eval', 'help', '--split', 'test')).methods.bm25;
    expect((await home.json('eval', '--qrels', qrels, '--run', run)).methods.run['ndcg@10']).toBeCloseTo(
      expected['ndcg@10'],
      9,
    );
    const fused = fileWith('fused', await home.run('fuse', run, run, '--method', 'dbsf', '--weights', '1,2'));
    expect((await home.json('eval', '--qrels', qrels, '--run', fused)).methods.run['ndcg@10']).toBeCloseTo(
      expected['ndcg@10'],
      9,
    );
  });

  test('flags reach the search, and text cannot steer the terminal', async () => {
    const file = fileWith('shop.csv', 'id,name,price,kind\na,"pump \u001b[2J",9.50,x\nb,pump,20,x\nc,pump,5,y\n');
    await home.run('import', 'shop', file, '--model', 'none');
    const output = await home.run(
      'search',
      'shop',
      'pumps',
      '--filter',
      'price<10',
      '--filter',
      'kind!=y',
      '--facets',
      'kind',
      '--explain',
      '--highlight',
    );
    expect(output).toMatch(
      /^1\. a .*\n {3}pump {2}\[2J\n {3}matches: name 0-4 "pump"\n {3}lexical: .*\nkind, of 1 keyword matches: x 1\n$/,
    );
    await home.run('remove', 'shop', 'a', 'b');
    expect((await home.json('search', 'shop', 'pump')).total).toBe(1);
  });

  test('TANDEM_URL and TANDEM_API_KEY reach it from another home', async () => {
    const remote = new Home({ TANDEM_URL: server.url, TANDEM_API_KEY: home.key });
    expect((await remote.json('search', 'help', 'E31')).hits[0].id).toBe('valve-leak');
    await expect(new Home({ TANDEM_URL: server.url, TANDEM_API_KEY: 'wrong' }).run('collections')).rejects.toThrow(
      'valid API key',
    );
  });

  test('an export holds the data and the tuned checkpoint, and imports again to the same ranking', async () => {
    const [{ data, model }, folder] = [await plantedNicknames(), `${folderWith()}/out`];
    await home.run('import', 'tuned', data, '--model', model);
    await home.run('tune', 'tuned', '--learning-rate', '0.003', '--batch-size', '16');
    await home.run('export', 'tuned', folder);
    await home.run('import', 'again', folder, '--model', folder);
    const results = await Promise.all(
      ['tuned', 'again'].map((name) => home.json('eval', name, '--method', 'dense', '--aggregation', 'concat')),
    );
    expect(results[1].methods).toEqual(results[0].methods);
    expect(readFileSync(`${folder}/model.safetensors`).equals(readFileSync(`${model}/model.safetensors`))).toBe(false);
    await expect(home.run('export', 'tuned', folder)).rejects.toThrow('is not empty');
  });

  const good = '{"_id": "new", "text": "fine"}\n';
  test.each([
    ['a missing file', () => ['import', 'help', 'nowhere.jsonl'], 'nowhere.jsonl: no such file'],
    [
      'a malformed line',
      () => ['import', 'help', fileWith('a.jsonl', `${good}{"_id": `)],
      'a.jsonl:2: the line is not valid JSON',
    ],
    [
      'an unknown model',
      () => ['import', 'other', SAMPLE, '--model', 'nobody/nothing'],
      'The model "nobody/nothing" is not available',
    ],
    ['a folder that is no model', () => ['import', 'other', SAMPLE, '--model', SAMPLE], 'config.json is missing'],
    [
      'another model for a collection',
      () => ['import', 'help', fileWith('a.jsonl', good), '--model', 'a/b'],
      'cannot change to a/b',
    ],
    [
      'a judgment for an absent document',
      () => ['import', 'help', fileWith('a.jsonl', good), fileWith('qrels.txt', 'q1 0 new 1\nq1 0 gone 1\n')],
      'qrels.txt:2: query "q1" is judged on the document "gone"',
    ],
    [
      'a judgment for an absent query',
      () => ['import', 'help', fileWith('qrels.txt', 'q999 0 recycle 1\n')],
      'qrels.txt:1: a judgment names the query "q999"',
    ],
    ['a tune with no judgments', () => ['tune', 'bare'], 'it has no judgments'],
    ['a dense search with no model', () => ['search', 'help', 'x', '--method', 'dense'], 'the collection has no model'],
    ['a release that does not exist', () => ['promote', 'help', '9'], 'no release 9'],
    ['a rollback of the first release', () => ['rollback', 'help'], 'no earlier live release'],
    ['a delete without --yes', () => ['delete', 'help'], 'Add --yes'],
  ])('%s gets one message that names the cause, and changes nothing', async (_, words, message) => {
    const state = async () =>
      Promise.all([server.api.collections.list.query(), server.api.collections.get.query({ collection: 'help' })]);
    const before = await state();
    const { code, stdout, stderr } = await home.spawn(...words()).ended;
    expect([code, stdout, stderr.match(/^tandem: .*/gm)]).toEqual([1, '', [expect.stringContaining(message)]]);
    expect(await state()).toEqual(before);
  });
});
