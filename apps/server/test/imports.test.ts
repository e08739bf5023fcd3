import { clientOf, fileWith, folderWith, Home } from '@tandem/testing';
import { createTRPCClient, httpBatchStreamLink } from '@trpc/client';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';

const home = new Home();
const { api, url, stop } = await home.serve('serve');
afterAll(() => stop());

const headers = { authorization: `Bearer ${home.key}` };
const streaming = createTRPCClient({ links: [httpBatchStreamLink({ url: `${url}/trpc`, headers })] });
const counts = (added, changed = 0, unchanged = 0) => ({ added, changed, unchanged });
const HELP = 'id,text\na,Wrap a frozen pipe in warm towels\nb,Oil the hinges of a stuck vent\nc,Replace the lamp\n';

function uploaded(contents, kind) {
  return Promise.all(
    Object.entries(contents).map(async ([name, body]) => {
      const sent = await fetch(`${url}/artifacts`, { method: 'POST', headers, body });
      return { name, kind, ...(await sent.json()) };
    }),
  );
}

/** A new collection with these files, and ways to add to it and to look at it. */
async function collectionWith(first = { 'help.csv': HELP }, firstOptions = {}) {
  const collection = `c${crypto.randomUUID()}`;
  const add = async (contents, { kind, ...options } = {}) => {
    const input = { collection, files: await uploaded(contents, kind), settings: { model: 'none' }, ...options };
    for await (const { report } of await streaming.files.import.mutate(input)) if (report) return report;
  };
  const queries = async () => (await api.judgments.list.query({ collection })).items;
  const grade = async (query, documentId, grade) => {
    const { id, text } = await api.judgments.find.query({ collection, query });
    await api.judgments.upsert.mutate({
      collection,
      queries: [{ id, text }],
      judgments: [{ queryId: id, documentId, grade }],
    });
  };
  await add(first, firstOptions);
  return {
    collection,
    add,
    grade,
    queries,
    documents: async () => (await api.documents.list.query({ collection })).items,
    grades: async () =>
      (await queries())
        .map(({ text, judgments }) => [text, ...judgments.map(({ documentId, grade }) => documentId + grade)].join(' '))
        .sort(),
  };
}

test('each file of queries without ids adds its own, with the judgments that go by its numbers', async () => {
  const { add, grades } = await collectionWith();
  await add({ 'queries.txt': 'frozen pipe\nstuck vent\n', 'qrels.txt': '1 0 a 1\n2 0 b 1\n' });
  const report = await add({ 'queries.csv': 'query\ndark\nbulb\nStuck vent?\n', 'qrels.txt': '2 0 c 2\n' });
  expect(report).toMatchObject({ queries: counts(2, 0, 1), judgments: counts(1) });
  expect(await grades()).toEqual(['bulb c2', 'dark', 'frozen pipe a1', 'stuck vent b1']);
  await expect(add({ 'qrels.txt': '1 0 c 1\n' })).rejects.toThrow('only in the import that brings them');
});

test('an id that a file gives to another query takes over its grades only when told to', async () => {
  const { add, grades } = await collectionWith();
  await add({ 'a.csv': 'query_id,query,doc_id,grade\n1,frozn pipe,a,1\n' });
  expect((await add({ 'queries.csv': 'id,text\n1,Frozn pipe?\n' })).queries).toEqual(counts(0, 1));
  const other = { 'queries.csv': 'id,text\n2,dark\n1,frozen pipe\n' };
  await expect(add(other)).rejects.toThrow('"1" belongs to "Frozn pipe?", but the import gives it to "frozen pipe"');
  expect(await grades()).toEqual(['Frozn pipe? a1']);
  await add(other, { allowReword: true });
  expect(await grades()).toEqual(['dark', 'frozen pipe a1']);
});

test('in whatever order a query comes by file, sheet, grading and program, it is one query with all its grades', async () => {
  const ways = {
    file: ({ add }) => add({ 'queries.csv': 'id,text\nq1,Über Katzen\n' }),
    sheet: ({ add }) => add({ 'sheet.csv': 'query,doc_id,grade\nüber\u00a0katzen,a,1\nÜBER KATZEN!,b,0\n' }),
    grading: ({ grade }) => grade(' über  Katzen?', 'c', 2),
    program: ({ collection }) =>
      api.judgments.upsert.mutate({
        collection,
        queries: [{ id: 'q1', text: 'über katzen' }],
        judgments: [{ queryId: 'q1', documentId: 'a', grade: 1 }],
      }),
  };
  const orders = fc.shuffledSubarray(Object.keys(ways), { minLength: 4 });
  for (const order of await fc.sample(orders, { seed: 3, numRuns: 6 })) {
    const made = await collectionWith();
    for (const way of order) await ways[way](made);
    expect(await made.queries(), order.join()).toMatchObject([
      { id: 'q1', judgments: [{ grade: 1 }, { grade: 0 }, { grade: 2 }] },
    ]);
  }
});

test('the id that `find` gave still works after the query has taken one from a file', async () => {
  const { collection, add, grade, grades } = await collectionWith();
  await grade('frozen pipe', 'a', 1);
  const { id: queryId } = await api.judgments.find.query({ collection, query: 'frozen pipe' });
  await add({ 'queries.csv': 'id,text\nq1,frozen pipe\n' });
  await api.judgments.upsert.mutate({ collection, judgments: [{ queryId, documentId: 'b', grade: 0 }] });
  await api.judgments.delete.mutate({ collection, judgments: [{ queryId, documentId: 'a' }] });
  expect(await grades()).toEqual(['frozen pipe b0']);
});

test('C++ and C# are two queries, when graded and when logged', async () => {
  const { collection, grade, grades } = await collectionWith();
  await api.log.retain.mutate({ collection, days: 1 });
  for (const [query, given] of [
    ['C++ tutorial', 3],
    ['C# tutorial', 0],
  ]) {
    await grade(query, 'a', given);
    await api.search.query({ collection, query });
  }
  expect(await grades()).toEqual(['C# tutorial a0', 'C++ tutorial a3']);
  expect((await api.log.list.query({ collection })).items).toHaveLength(2);
});

test('twins with ids of their own stay apart through an export, and no pair that either has is offered again', async () => {
  const { collection, add, queries } = await collectionWith();
  await add({
    'a.csv': 'query_id,query,doc_id,grade,split\n85,pipe vent lamp,a,1,train\n86,pipe vent lamp,b,1,test\n',
  });
  await api.log.retain.mutate({ collection, days: 1 });
  await api.search.query({ collection, query: 'Pipe  vent lamp? ' });
  expect((await api.judgments.suggest.query({ collection })).items).toMatchObject([
    { queryId: '85', documentId: 'c', searches: 1 },
  ]);

  const folder = `${folderWith()}/out`;
  await home.run('export', collection, folder);
  await home.run('import', 'twins', folder, '--model', 'none');
  expect(await queries()).toHaveLength(2);
  expect((await api.judgments.list.query({ collection: 'twins' })).items).toEqual(await queries());
});

test('the strongest feedback leads the suggestions until it is judged, however much else is logged', async () => {
  const { collection, grade } = await collectionWith();
  const feedback = (query, documentId) => api.feedback.mutate({ collection, query, documentId });
  const first = async () => (await api.judgments.suggest.query({ collection, limit: 1 })).items;
  await api.log.retain.mutate({ collection, days: 1 });
  await grade('frozen pipe', 'a', 1);
  await grade('frozen pipe', 'c', 0);
  for (let i = 0; i < 3; i++) await feedback('Frozen pipe?', 'b');
  await Promise.all(Array.from({ length: 200 }, (_, i) => api.search.query({ collection, query: `lamp ${i % 40}` })));
  await feedback('lamp 0', 'c');
  expect(await first()).toMatchObject([{ query: 'frozen pipe', documentId: 'b', why: 'feedback', feedback: 3 }]);
  await grade('frozen pipe', 'b', 1);
  expect(await first()).toMatchObject([{ query: 'lamp 0', documentId: 'c', feedback: 1, searches: 5 }]);
});

test('queries are removed by text, by id, or for having no judgment', async () => {
  const { collection, add, grades } = await collectionWith();
  await add({ 'queries.csv': 'id,text\n1,one\n2,two\n3,three\n4,four\n', 'qrels.txt': '1 0 a 1\n2 0 a 1\n3 0 a 1\n' });
  await expect(api.judgments.deleteQueries.mutate({ collection, ids: ['1'], texts: ['five'] })).rejects.toThrow(
    'No query has the text "five"',
  );
  expect(await home.run('remove-queries', collection, 'One?', '--id', '2', '--unjudged')).toContain(
    'Removed 3 queries and 2 judgments',
  );
  expect(await grades()).toEqual(['three a1']);
});

test('the longest ids fit judgments and the log', async () => {
  const { collection, queries } = await collectionWith();
  // Characters without a pattern, which PostgreSQL cannot compress.
  const codes = await fc.sample(fc.noBias(fc.integer({ min: 0x4e00, max: 0x9fff })), { seed: 1, numRuns: 1023 });
  const [queryId, stem] = [codes.slice(0, 512), codes.slice(512)].map((part) => String.fromCharCode(...part));
  const ids = [`${stem}\\`, `${stem}水`];
  await api.documents.upsert.mutate({ collection, documents: ids.map((id) => ({ id, fields: { text: 'x' } })) });
  await api.log.retain.mutate({ collection, days: 1 });
  await api.feedback.mutate({ collection, query: queryId.repeat(19), documentId: ids[1] });
  for (const grade of [1, 2]) {
    const judgments = ids.map((documentId) => ({ queryId, documentId, grade }));
    await api.judgments.upsert.mutate({ collection, queries: [{ id: queryId, text: 'x' }], judgments });
  }
  expect(await queries()).toMatchObject([{ id: queryId, judgments: [{ grade: 2 }, { grade: 2 }] }]);
  expect((await api.log.list.query({ collection })).items).toMatchObject([{ documentId: ids[1] }]);
});

const PRODUCTS = 'sku,title,description,price,sale\np1,Pump,Moves water,9,yes\np2,Lamp,Gives light,5,yes\n';

test('an import says what it added, changed, erased and skipped', async () => {
  const { add, queries } = await collectionWith({
    'products.csv': PRODUCTS,
    'sheet.csv': 'query,sku,grade,author,reason\npump,p1,1,a-model,fits\npump,p2,1,a-model,near\n',
  });
  expect(
    await add({
      'products.csv':
        'sale,sku,title,description,price\nyes,p1,Pump,Moves water,9\n,p2,Lamp,Gives light,5\n,p3,Fan,Blows,7\n,p3,Fan,Blows,7\n',
      'sheet.csv': 'query,sku,grade,author,position\npump,p1,1,a-model,1\npump,p2,0,a-model,2\nfan,p3,1,a-model,1\n',
    }),
  ).toMatchObject({
    documents: counts(1, 1, 1),
    queries: counts(1, 0, 1),
    judgments: counts(1, 1, 1),
    erased: [{ column: 'sale', documents: 1 }],
    skipped: [
      { count: 1, names: ['products.csv:5'] },
      { reason: 'columns of sheet.csv that are not kept', names: ['position'] },
    ],
  });
  expect((await queries()).find(({ text }) => text === 'pump').judgments[0].reason).toBe('fits');
});

test.each([
  ['lacks a column', { 'prices.csv': 'sku,title,price,sale\np1,Pump,8,yes\n' }],
  ['leaves a column empty', { 'prices.csv': 'sku,title,description,price,sale\np1,Pump,,8,yes\n' }],
  [
    'comes beside a fuller one',
    { 'lamp.csv': PRODUCTS.replace(/p1.*\n/, ''), 'prices.csv': 'sku,title,price,sale\np1,Pump,8,yes\n' },
  ],
])('a file that %s erases it only when told to', async (_, files) => {
  const { add, documents } = await collectionWith({ 'products.csv': PRODUCTS });
  const before = await documents();
  await expect(add(files)).rejects.toThrow(/^prices.csv would erase "description" from 1 of the stored documents/);
  expect(await documents()).toEqual(before);
  expect((await add(files, { allowErase: true })).erased).toEqual([{ column: 'description', documents: 1 }]);
  expect((await documents())[0].attributes.price).toBe('8');
});

test('a commit over REST is refused, allowed and reported in the same way, while an upsert just replaces', async () => {
  const { collection, documents } = await collectionWith({ 'products.csv': PRODUCTS });
  const post = async (path, input) => {
    const sent = {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify(input),
    };
    return (await fetch(`${url}/api/${path}`, sent)).json();
  };
  const bare = ['p1', 'p2'].map((id) => ({ id, fields: { title: 'Bare' } }));
  const { importId } = await post('imports/begin', {});
  await post('imports/append', { importId, documents: [bare[0]] });
  expect(await post('imports/commit', { importId, collection })).toMatchObject({ code: 'CONFLICT' });
  expect(await post('imports/commit', { importId, collection, allowErase: true })).toMatchObject({
    documents: counts(0, 1),
  });
  await post('documents/upsert', { collection, documents: [bare[1]] });
  expect(await documents()).toEqual(bare);
});

test.each(['searches.csv', 'march.csv'])(
  "%s, whose queries have the documents' ids, waits to be told its kind",
  async (name) => {
    const { collection, add, documents, grades } = await collectionWith();
    const [before, file] = [await documents(), { [name]: 'id,text\na,frozen pipe\nb,vent\n' }];
    const previews = await api.files.preview.query({ collection, files: await uploaded(file) });
    expect(previews).toMatchObject([{ doubt: expect.stringContaining('queries') }]);
    await expect(add(file)).rejects.toThrow('Say what the file holds');
    await add(file, { kind: 'queries' });
    expect([await documents(), await grades()]).toEqual([before, ['frozen pipe', 'vent']]);
    expect((await add(file, { kind: 'documents' })).documents).toEqual(counts(0, 2));
  },
);

test('the id column is remembered for the next upload and the next command', async () => {
  const exported = (first) => `id,sku,title\n${first},p1,Pump\n${first + 1},p2,Lamp\n`;
  const { collection, add, documents } = await collectionWith({ 'a.csv': exported(1) }, { id: 'SKU' });
  expect(await api.files.preview.query({ collection, files: await uploaded({ 'b.csv': exported(3) }) })).toMatchObject([
    { id: 'sku' },
  ]);
  expect((await add({ 'b.csv': exported(3) })).documents).toEqual(counts(0, 2));
  await add({ 'extra.jsonl': '{"_id": "p3", "title": "Fan"}' });
  expect((await home.json('import', collection, fileWith('c.csv', exported(5)))).documents).toEqual(counts(0, 2));
  expect((await documents()).map(({ id }) => id)).toEqual(['p1', 'p2', 'p3']);
});

test('an import belongs to the key that began it', async () => {
  const { collection } = await collectionWith();
  const { secret } = await api.keys.create.mutate({ name: 'other', scope: 'write', collections: [collection] });
  const { imports } = clientOf(url, secret);
  const { importId } = await api.imports.begin.mutate();
  await api.imports.append.mutate({ importId, documents: [{ id: 'private', fields: { text: 'x' } }] });
  for (const call of [
    () => imports.append.mutate({ importId }),
    () => imports.inspect.query({ importId }),
    () => imports.commit.mutate({ importId, collection }),
    () => imports.abort.mutate({ importId }),
  ])
    await expect(call()).rejects.toThrow('belongs to another key');
  expect((await api.imports.commit.mutate({ importId, collection })).documents).toEqual(counts(1));
});
