import { readdirSync, writeFileSync } from 'node:fs';
import { seededRandom } from '@tandem/compute';
import { idsOf } from '@tandem/contracts';
import { openPrivateDatabase, openStore } from '@tandem/store';
import { fileWith, Home, jsonLines, tinyModel } from '@tandem/testing';
import { afterAll, expect, test } from 'vitest';

const words = [...Array(30).keys()].map((i) => `w${i}`);
const model = await tinyModel({ words });
const home = new Home({ TANDEM_EXACT_ROWS: '500' });
const [first, second] = [await home.serve(), await home.serve('serve')];
const database = await openPrivateDatabase(home.folder);
const store = await openStore({ databaseUrl: database.url, artifacts: `${home.folder}/artifacts` });
afterAll(async () => {
  await store.close();
  await database.close();
  await Promise.all([first.stop(), second.stop()]);
});

const random = seededRandom(9);
const pick = (items) => items[Math.floor(random() * items.length)];
const text = (most) => Array.from({ length: 1 + Math.floor(random() * most) }, () => pick(words)).join(' ');
const importAs = (name, documents, ...flags) =>
  home.run(
    'import',
    name,
    fileWith('a.jsonl', jsonLines(documents.map(({ id, fields }) => ({ id, ...fields })))),
    '--model',
    model,
    '--precision',
    'fp32',
    '--language',
    'en',
    ...flags,
  );

async function spaceOf(name) {
  const { id } = await store.collections.named(name);
  return store.spaces.want(id, await store.releases.spec(id, 1), 0);
}

test('random edits on two servers leave both scoring as a fresh import does', async () => {
  const collection = 'edited';
  const documentOf = (id) => ({ id, fields: { title: text(2), text: text(60) } });
  const expected = new Map([['d0', documentOf('d0')]]);
  await importAs(collection, [...expected.values()], '--field-vectors');
  for (let i = 0; i < 80; i++) {
    const [{ api }, id] = [pick([first, second]), `d${Math.floor(random() * 15)}`];
    if (random() < 0.3 && expected.delete(id)) await api.documents.delete.mutate({ collection, ids: [id] });
    else await api.documents.upsert.mutate({ collection, documents: [expected.set(id, documentOf(id)).get(id)] });
  }
  await importAs('fresh', [...expected.values()], '--field-vectors');
  const queries = Array.from({ length: 5 }, () => text(3));
  for (const { api } of [first, second]) {
    await Promise.all([collection, 'fresh'].map((name) => api.collections.wait.query({ collection: name })));
    for (const options of [{ method: 'bm25' }, { method: 'dense' }, { method: 'static', aggregation: 'max' }]) {
      const [edited, fresh] = await Promise.all(
        [collection, 'fresh'].map((name) => api.searchBatch.query({ collection: name, queries, ...options })),
      );
      expect(edited).toEqual(fresh);
      expect(edited[0].hits.length).toBeGreaterThan(3);
    }
  }
});

test('a write is found by keyword at once, and only changed text is embedded again', async () => {
  const [{ api }, collection] = [first, 'partly'];
  await importAs(collection, [{ id: 'a', fields: { title: 'w1', text: 'w2' } }], '--field-vectors');
  const upsert = async (document) => {
    await api.documents.upsert.mutate({ collection, documents: [document] });
    const { hits } = await api.search.query({ collection, query: document.fields.title, method: 'bm25' });
    await api.collections.wait.query({ collection });
    return [idsOf(hits), (await spaceOf(collection)).rowCount];
  };
  expect(await upsert({ id: 'a', fields: { title: 'w1', text: 'w2' }, attributes: { n: 1 } })).toEqual([['a'], 3]);
  expect(await upsert({ id: 'a', fields: { title: 'w3', text: 'w2' } })).toEqual([['a'], 5]);
  expect(await upsert({ id: 'b', fields: { title: 'w3', text: 'w2' } })).toEqual([['b', 'a'], 5]);
  await expect(upsert({ id: 'c', fields: { body: 'w1' } })).rejects.toThrow('has the field "body"');
});

test('a large import is sharded, embedded once, and gets an approximate index by itself', async () => {
  const documents = Array.from({ length: 4500 }, (_, i) => ({
    id: `d${i}`,
    fields: { text: [1, 30, 900].map((unit) => words[Math.floor(i / unit) % 30]).join(' ') },
  }));
  await importAs('large', documents);
  expect(await spaceOf('large')).toMatchObject({ rowCount: 4500, graphRows: 4500 });
  const { hits } = await second.api.search.query({
    collection: 'large',
    query: documents[1234].fields.text,
    method: 'dense',
  });
  expect(hits[0]).toMatchObject({ id: 'd1234', score: expect.closeTo(1, 5) });
});

test('a damaged inverted index is rebuilt', async () => {
  await home.run('import', 'damaged', fileWith('a.csv', 'id,text\na,pump\n'), '--model', 'none');
  const [{ artifact }] = await store.indexes.list((await store.collections.named('damaged')).id);
  expect(readdirSync(`${home.folder}/artifacts`)).toContain(artifact);
  writeFileSync(`${home.folder}/artifacts/${artifact}`, 'x');
  const third = await home.serve('serve');
  expect((await third.api.search.query({ collection: 'damaged', query: 'pumps' })).hits).toMatchObject([{ id: 'a' }]);
  expect((await third.stop()).stderr).toContain(`${artifact} is damaged`);
});

test('a damaged checkpoint fails the embedding with its cause', async () => {
  const other = await tinyModel({ words: ['w1'] });
  await home.run('import', 'broken', fileWith('a.csv', 'id,text\na,w1\n'), '--model', other);
  const { encoder } = await spaceOf('broken');
  writeFileSync(`${home.folder}/artifacts/${encoder.files['model.safetensors']}`, 'x');
  await importAs('displacer', [{ id: 'a', fields: { text: 'w1' } }]);
  await expect(home.run('import', 'broken', fileWith('b.csv', 'id,text\nb,w2\n'))).rejects.toThrow(
    /Embedding failed: .* is damaged/,
  );
});

test('a collection made and judged through the API can be listed, evaluated and deleted', async () => {
  const [{ api }, collection] = [first, 'api'];
  await api.collections.create.mutate({ collection, model: 'none', fields: ['constructor'] });
  await api.documents.upsert.mutate({
    collection,
    documents: ['x', 'y', 'z'].map((id) => ({ id, fields: id === 'z' ? {} : { constructor: id } })),
  });
  const judgments = [{ queryId: 'q', documentId: 'y', grade: 1 }];
  await api.judgments.upsert.mutate({ collection, queries: [{ id: 'q', text: 'y', split: 'test' }], judgments });
  const page = await api.documents.list.query({ collection, limit: 2 });
  expect(idsOf((await api.documents.list.query({ collection, cursor: page.nextCursor })).items)).toEqual(['z']);
  expect((await api.evaluate.query({ collection })).methods.bm25['ndcg@10']).toBe(1);
  expect(await api.answer.query({ collection, query: 'y' })).toMatchObject({
    answer: null,
    passages: [{ id: 'y', text: 'y' }],
  });
  expect(await api.judgments.delete.mutate({ collection, judgments })).toEqual({ deleted: 1 });
  await api.collections.delete.mutate({ collection });
  await expect(api.search.query({ collection, query: 'y' })).rejects.toThrow('no collection named');
});
