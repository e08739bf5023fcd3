import { readFileSync } from 'node:fs';
import { beirFolder, fileWith, folderWith, Home, plantedPhrases } from '@tandem/testing';
import { afterAll, expect, test } from 'vitest';

const home = new Home();
const { api, stop } = await home.serve('serve');
afterAll(() => stop());

const collection = 'phrases';
const { documents, queries } = plantedPhrases();
await home.run('import', collection, beirFolder(documents, queries), '--model', 'none');
const judgmentsOf = async (query) => (await api.judgments.find.query({ collection, query })).judgments;

test('a judgment keeps its author and reason through a re-import and an export, until its grade changes', async () => {
  await home.run(
    'judge',
    collection,
    'Red1 barn1 0',
    'wrong1',
    '0',
    '--author',
    'a-model',
    '--reason',
    '=not the barn',
  );
  const noted = { documentId: 'wrong1', grade: 0, author: 'a-model', reason: '=not the barn' };
  await home.run('import', collection, fileWith('qrels.txt', 'q9 0 wrong1 0\n'));
  expect(await judgmentsOf('red1 barn1 0')).toEqual([{ documentId: 'right1', grade: 1, author: 'admin' }, noted]);

  const folder = `${folderWith()}/out`;
  await home.run('export', collection, folder, '--csv');
  expect(readFileSync(`${folder}/judgments.csv`, 'utf8')).toContain("wrong1,0,,a-model,'=not the barn");
  await home.run('import', collection, fileWith('qrels.txt', 'q9 0 wrong1 1\n'));
  expect((await judgmentsOf('red1 barn1 0'))[1]).toEqual({ documentId: 'wrong1', grade: 1, author: 'admin' });
  await home.run(
    'import',
    collection,
    fileWith('a.csv', 'query_id,doc_id,grade,Judge,Reason\nq9,wrong1,0,b-model,order\n'),
  );
  expect((await judgmentsOf('red1 barn1 0'))[1]).toMatchObject({ author: 'b-model', reason: 'order' });
});

test("a query's language and tags are read from its file, and kept", async () => {
  await home.run(
    'import',
    collection,
    '--queries',
    fileWith('q.csv', 'id,query,Language,Tags\nt1,Scheune,de-AT,"farm; short"\n'),
  );
  await api.judgments.upsert.mutate({ collection, queries: [{ id: 't1', text: 'Scheune' }] });
  expect(await api.judgments.find.query({ collection, query: 'scheune' })).toMatchObject({
    language: 'de',
    tags: ['farm', 'short'],
  });
});

test('the audit puts a flipped label first, and says what mending it would do', async () => {
  await api.judgments.upsert.mutate({
    collection,
    judgments: [{ queryId: 'q63', documentId: 'right7', grade: 0, reason: 'a slip' }],
  });
  const [first] = (await home.json('audit', collection)).items;
  expect(first).toMatchObject({
    queryId: 'q63',
    documentId: 'right7',
    grade: 0,
    suggested: 1,
    reason: 'a slip',
    ndcg: 0,
  });
  expect(first.correctedNdcg).toBeGreaterThan(0.6);
});

test('searches are logged only on request, and then they and their feedback lead the pairs to judge', async () => {
  const search = (query, options = {}) => api.search.query({ collection, query, ...options });
  const feedback = () => api.feedback.mutate({ collection, query: 'old well', documentId: 'secret2' });
  await search('private');
  await expect(feedback()).rejects.toThrow('keeps no query log');
  await home.run('log', collection, '--days', '7');
  await Promise.all([search('hidden4'), search('Hidden4!'), search('a trial', { log: false }), feedback()]);
  expect(await api.log.list.query({ collection })).toMatchObject({
    days: 7,
    items: [
      { text: 'old well', documentId: 'secret2' },
      { documentId: '', count: 2 },
    ],
  });

  const [flagged, searched] = (await home.json('suggest', collection)).items;
  expect([flagged, searched]).toMatchObject([
    { documentId: 'secret2', why: 'feedback' },
    { documentId: 'secret4', searches: 2 },
  ]);
  const { queryId, query, documentId } = searched;
  await api.judgments.upsert.mutate({
    collection,
    queries: [{ id: queryId, text: query }],
    judgments: [{ queryId, documentId, grade: 1 }],
  });
  expect((await api.judgments.suggest.query({ collection })).items.map((pair) => pair.queryId)).not.toContain(queryId);

  await home.run('log', collection, '--off');
  await api.log.retain.mutate({ collection, days: 7 });
  expect((await api.log.list.query({ collection })).items).toEqual([]);
});
