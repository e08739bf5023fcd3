// From text to a page of hits, through the real encoder, engine and searcher. The model's weights are only seeded, so
// it knows no synonyms: a text is nearest to itself, and near to those that share its words.
import { byRank, idsOf, searchOptionsSchema } from '@tandem/contracts';
import { sum } from '@tandem/lists';
import { openRelease } from '@tandem/search';
import { memoryCollection, UNRELATED_DOCUMENTS } from '@tandem/testing';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';

const product = (id, title, text, price, group?) => ({ id, fields: { title, text }, attributes: { price }, group });
const DOCUMENTS = [
  product('brass', 'Brass valve', 'A valve for garden hoses', 12, 'valves'),
  product('steel', 'Steel valve', 'Shuts off a boiler', 30, 'valves'),
  product('pump', 'Pond pump', 'Lifts water past a check valve', 80),
  product('hose', 'Garden hose', 'Twenty metres long', 25),
  ...UNRELATED_DOCUMENTS,
];
const UNTRAINED = ['bm25', 'dense', 'static', 'rrf', 'dbsf', 'dbsf-fixed', 'dbsf-plus', 'leser'];

async function open(settings = {}) {
  const collection = await memoryCollection(DOCUMENTS, settings);
  const release = await openRelease(collection.replica, collection.artifacts, collection.spec);
  const search = async (text, options = {}) =>
    (await release.searcher.search([text], searchOptionsSchema.parse(options)))[0];
  return {
    searcher: release.searcher,
    search,
    ids: async (text, options = {}) => idsOf((await search(text, options)).hits),
    write: collection.write,
    close: () => release.close().then(collection.close),
  };
}

async function openOwn(settings = {}) {
  const opened = await open(settings);
  onTestFinished(opened.close);
  return opened;
}

const { searcher, search, ids, close } = await open();
afterAll(close);

test('a first release has the methods that need no training, and refuses the others', async () => {
  expect(searcher.methods).toEqual(UNTRAINED);
  for (const method of ['qdap-s', 'qdap-l', 'ranker'])
    await expect(search('valve', { method })).rejects.toThrow(`The method ${method} is not available`);
});

describe.each(UNTRAINED)('%s', (method) => {
  test("puts a document first for its own text, and the hits in their scores' order", async () => {
    for (const { id, fields } of DOCUMENTS.slice(0, 6)) {
      const result = await search(`${fields.title} ${fields.text}`, { method });
      expect(result.method).toBe(method);
      expect(result.hits[0]).toMatchObject({ id, fields });
      expect(result.hits).toEqual(result.hits.toSorted(byRank));
    }
  });

  test('finds only what passes the filter, however far down it was', async () => {
    const filter = { field: 'price', gte: 30 };
    expect((await ids('brass valve', { method, filter, depth: 2 })).sort()).toEqual(['pump', 'steel']);
    expect(await ids('brass valve', { method, filter: { field: 'price', gt: 80 } })).toEqual([]);
  });

  test('collapses a group to its best hit, and moves nothing else', async () => {
    const all = await ids('brass valve', { method, limit: 50 });
    expect(all).toEqual(expect.arrayContaining(['brass', 'steel']));
    expect(await ids('brass valve', { method, limit: 50, collapse: true })).toEqual(all.filter((id) => id !== 'steel'));
  });

  test('gives pages that join up to the whole list', async () => {
    const whole = await search('garden valve', { method, limit: 50 });
    const pages = [];
    for (let offset = 0; offset <= whole.total; offset += 3)
      pages.push(await search('garden valve', { method, limit: 3, offset }));
    expect(whole.total).toBeGreaterThan(3);
    expect(pages.flatMap(({ hits }) => hits)).toEqual(whole.hits);
    expect(new Set(pages.map(({ total }) => total))).toEqual(new Set([whole.hits.length]));
  });

  test('explains each score by parts that add up to it, and explaining changes no score', async () => {
    const { hits } = await search('garden valve', { method, explain: true });
    expect(hits).toMatchObject((await search('garden valve', { method })).hits);
    for (const { score, explanation } of hits) {
      const { lexical, dense, fuzzy } = explanation;
      const sides = [lexical, dense, fuzzy].filter(Boolean);
      expect(sum(sides.map(({ weight, normalised }) => weight * normalised))).toBeCloseTo(score, 6);
      if (!lexical) continue;
      expect(sum(lexical.terms.map((term) => term.score))).toBeCloseTo(lexical.score ?? 0, 5);
      for (const term of lexical.terms) expect(sum(Object.values(term.fields))).toBeCloseTo(term.score, 5);
    }
  });

  test('ranks a query in a batch as it does alone', async () => {
    const texts = ['garden valve', 'pond', 'passport photographs'];
    expect(await searcher.search(texts, searchOptionsSchema.parse({ method }))).toEqual(
      await Promise.all(texts.map((text) => search(text, { method }))),
    );
  });
});

test('alpha moves static from the order of BM25 to the dense order', async () => {
  const [lexical, dense] = [
    await ids('a check valve', { method: 'bm25' }),
    await ids('a check valve', { method: 'dense' }),
  ];
  expect(dense).not.toEqual(lexical);
  expect(await ids('a check valve', { alpha: 0, limit: lexical.length })).toEqual(lexical);
  expect(await ids('a check valve', { alpha: 1 })).toEqual(dense);
  await expect(search('valve', { method: 'rrf', alpha: 1 })).rejects.toThrow('not to rrf');
});

test('a typo is corrected, highlighted and counted as the word that was meant', async () => {
  expect(await search('bolier', { method: 'bm25', highlight: true, facets: ['price'] })).toMatchObject({
    corrections: [{ word: 'bolier', term: 'boiler' }],
    hits: [{ id: 'steel', highlights: [{ field: 'text', start: 12, end: 18 }] }],
    facets: [{ field: 'price', values: [{ value: '30', count: 1 }] }],
  });
});

test('with a vector for each field, a title alone is a perfect match', async () => {
  const own = await openOwn({ fieldVectors: true });
  const best = async (aggregation) => (await own.search('Pond pump', { method: 'dense', aggregation })).hits[0];
  expect(await best('max')).toMatchObject({ id: 'pump', score: expect.closeTo(1, 4) });
  expect((await best('concat')).score).toBeLessThan(0.999);
});

test('an open searcher follows a new document, an edit and a delete, on both sides', async () => {
  const own = await openOwn();
  await own.write([product('tap', 'Garden boiler', '', 5), product('hose', 'Steel scarf', '', 25)], ['pump']);
  for (const method of UNTRAINED) {
    expect(await own.ids('Garden boiler', { method, limit: 1 })).toEqual(['tap']);
    expect(await own.ids('Steel scarf', { method, limit: 1 })).toEqual(['hose']);
    expect(await own.ids('Pond pump', { method, limit: 50 })).not.toContain('pump');
  }
  expect(await own.ids('metres', { method: 'bm25', typos: false })).toEqual([]);
});

test('a collection without a model ranks by keywords, and says why it cannot do more', async () => {
  const own = await openOwn({ model: 'none' });
  expect(await own.search('brass valve')).toEqual(await search('brass valve', { method: 'bm25' }));
  await expect(own.search('brass valve', { method: 'dense' })).rejects.toThrow('the collection has no model');
});
