import { readFileSync } from 'node:fs';

import { idsOf } from '@tandem/contracts';
import { clientOf, fileWith, Home, jsonLines, MINI_LM, mockLanguageModel } from '@tandem/testing';
import { afterAll, describe, expect, test } from 'vitest';

const completions = await mockLanguageModel(() => 'Clear leaves or ice from the hinge [1]. Then buy a goat [9].');
const home = new Home({
  TANDEM_LLM_URL: completions.url,
  TANDEM_LLM_MODEL: 'm',
  TANDEM_LLM_API_KEY: 'secret',
});
const { api, url, stop } = await home.serve();
afterAll(async () => {
  completions.close();
  await stop();
});

const collection = 'help';
const filler = 'The committee met again on Tuesday and approved the minutes of the last meeting. '.repeat(215);
const extras = [
  { _id: 'long', title: 'Minutes', text: `${filler}The spare key to the shed hangs behind the blue wheelbarrow.` },
  { _id: 'emoji', title: '🌱🌱 Cre\u0300me', text: 'ﬁne 👩‍🌾 Brûlées' },
  { _id: 'constructor', text: 'constructor', topic: 'constructor' },
  { _id: 'twin-en', text: 'Giraffes eat acacia leaves.', group: 'giraffe' },
  { _id: 'twin-2', text: 'A giraffe likes to eat the leaves of the acacia.', group: 'giraffe' },
  { _id: 'empty', text: '' },
];
const corpus = fileWith('help.jsonl', readFileSync('examples/sample/corpus.jsonl', 'utf8') + jsonLines(extras));
await home.run('import', collection, corpus, '--model', MINI_LM, '--field-vectors');

const search = (query, options = {}) => api.search.query({ collection, query, ...options });
const ids = async (query, options?) => idsOf((await search(query, options)).hits);
const METHODS = ['bm25', 'dense', 'static', 'rrf', 'dbsf', 'dbsf-fixed', 'dbsf-plus', 'leser'];

describe.each(METHODS)('%s', (method) => {
  test('gives the same hits in two pages, in a batch, and alone', async () => {
    const query = 'open the vent or valve in frost';
    const [whole, first, second] = await Promise.all(
      [{}, { limit: 5 }, { limit: 5, offset: 5 }].map((page) => search(query, { method, ...page })),
    );
    expect([...first.hits, ...second.hits]).toEqual(whole.hits);
    expect([whole.hits.length, first.total, second.total]).toEqual([10, whole.total, whole.total]);
    expect((await api.searchBatch.query({ collection, queries: ['lamp', query, ' '], method })).slice(1)).toMatchObject(
      [whole, { hits: [] }],
    );
  });

  test('explains each score as the sum of its sides', async () => {
    for (const { score, explanation } of (await search('vent actuator', { method, explain: true })).hits) {
      expect(Object.values(explanation).reduce((total, side) => total + side.weight * side.normalised, 0)).toBeCloseTo(
        score,
        9,
      );
      if (explanation.lexical)
        expect(explanation.lexical.terms.reduce((total, term) => total + term.score, 0)).toBeCloseTo(
          explanation.lexical.score ?? 0,
          5,
        );
    }
  });

  test('finds an answer in the last line of 3,000 words, once, and shows that passage', async () => {
    const { hits } = await search('where does the spare key to the shed hang', { method });
    expect(hits.filter(({ id }) => id === 'long')).toEqual([hits[0]]);
    expect(hits[0].passage).toMatch(/^.{20,1500}blue wheelbarrow\.$/);
  });
});

test("alpha 0 is BM25's order and alpha 1 the dense order", async () => {
  const query = 'the valve opens in a zone';
  expect(await ids(query, { alpha: 0 })).toEqual(await ids(query, { method: 'bm25' }));
  expect(await ids(query, { alpha: 1 })).toEqual(await ids(query, { method: 'dense' }));
});

test('the encoder finds what shares no word with the query', async () => {
  expect([await ids('tall African mammal', { method: 'bm25' }), (await ids('tall African mammal'))[0]]).toEqual([
    [],
    expect.stringMatching('twin'),
  ]);
});

test('a filter works inside the retrievers, so distant documents still return', async () => {
  const filter = { field: 'topic', in: ['service', 'light'] };
  expect((await ids('giraffe', { filter, depth: 4 })).sort()).toEqual(['lamp-day', 'lamp-dim', 'recycle', 'warranty']);
  expect(await ids('valve', { filter, depth: 1, method: 'bm25' })).toEqual(['warranty']);
});

test('facets count the keyword matches, not everything that has a vector', async () => {
  const { matched, facets, total } = await search('lamps giraffe constructor', { facets: ['topic'] });
  const values = [
    { value: 'light', count: 2 },
    { value: 'constructor', count: 1 },
  ];
  expect({ matched, facets, total }).toEqual({
    matched: 5,
    total: 51,
    facets: [{ field: 'topic', values, other: 0, missing: 2 }],
  });
});

test('highlights are ranges of the original text', async () => {
  const [{ fields, highlights }] = (await search('creme brulee fine', { highlight: true })).hits;
  expect(highlights.map(({ field, start, end }) => fields[field].slice(start, end))).toEqual([
    'Cre\u0300me',
    'ﬁne',
    'Brûlées',
  ]);
});

test('a group collapses to its best hit', async () => {
  const all = await ids('giraffe', { limit: 3 });
  expect(await ids('giraffe', { limit: 2, collapse: true })).toEqual([all[0], all[2]]);
});

test('a typo is corrected and reported, unless that is switched off', async () => {
  expect(await search('anemomter', { method: 'bm25' })).toMatchObject({
    hits: [{ id: 'vent-wind' }],
    corrections: [{ word: 'anemomter' }],
  });
  expect(await ids('anemomter', { method: 'bm25', typos: false })).toEqual([]);
});

test("each aggregation is what it says of the fields' cosines, and a weight of 0 drops a field from both sides", async () => {
  const best = async (options) =>
    (await search('wind protection', { method: 'dense', explain: true, ...options })).hits[0];
  const { score, explanation } = await best({ aggregation: 'max' });
  const { title, text } = explanation.dense.fields;
  expect(score).toBe(Math.max(title, text));
  expect((await best({ aggregation: 'linear' })).score).toBeCloseTo((title + text) / 2, 9);
  expect((await best({ aggregation: 'max', fieldWeights: { title: 0 } })).score).toBe(text);
  expect(await ids('wind', { method: 'bm25', fieldWeights: { title: 0 } })).toEqual([]);
});

test('the cross-encoder reorders only as deep as it is told, and reads the fields it is given', async () => {
  const query = 'what should I do when the vent is blocked by ice';
  const [plain, { hits }] = [
    await ids(query, { method: 'bm25' }),
    await search(query, { method: 'bm25', rerank: { depth: 4 }, explain: true }),
  ];
  expect([hits[0].id, idsOf(hits.slice(4))]).toEqual(['vent-jam', plain.slice(4)]);
  expect(hits.slice(0, 4).map(({ explanation }) => plain[explanation.rerank.rankBefore - 1])).toEqual(
    idsOf(hits.slice(0, 4)),
  );
  expect(hits.map(({ score }) => score)).toEqual(hits.map(({ score }) => score).sort((a, b) => b - a));
  expect((await search(query, { method: 'bm25', rerank: { fields: ['title'] } })).hits[0].score).not.toBe(
    hits[0].score,
  );
});

test("fuse merges the caller's lists", async () => {
  const lists = [
    ['a', 'b'],
    ['b', 'c'],
  ].map((each) => ({ hits: each.map((id, i) => ({ id, score: -i })) }));
  expect(idsOf((await api.fuse.query({ lists })).hits)).toEqual(['b', 'a', 'c']);
});

test('answer hands over the best passages, and checks the citations', async () => {
  const request = { collection, query: 'vent actuator blocked', limit: 2 };
  expect(await api.answer.query(request)).toMatchObject({
    answer: 'Clear leaves or ice from the hinge [1]. Then buy a goat.',
    citations: [{ id: 'vent-jam', support: 1 }],
    rejected: [{ number: 9 }],
  });
  expect(completions.requests).toMatchObject([
    { url: '/v1/chat/completions', key: 'Bearer secret', body: { model: 'm' } },
  ]);
  expect(JSON.parse(completions.requests[0].body.messages[1].content).passages[0].text).toContain(
    'actuator met resistance',
  );
  completions.status = 500;
  await expect(api.answer.query(request)).rejects.toThrow('The language model answered with HTTP 500.');
});

test.each([
  [{ collection: 'nothing' }, 'NOT_FOUND', 'no collection named "nothing"'],
  [{ method: 'qdap-s' }, 'PRECONDITION_FAILED', 'a tuning run on judgments fits it'],
  [{ method: 'rrf', alpha: 0 }, 'BAD_REQUEST', 'not to rrf'],
  [{ fieldWeights: { titel: 2 } }, 'BAD_REQUEST', 'no field "titel"'],
  [{ limit: 1001 }, 'BAD_REQUEST', 'limit: Too big'],
  [{ query: 'x'.repeat(10_001) }, 'BAD_REQUEST', 'query: Too big'],
  [{ filter: { and: [{ field: 'a', equals: 1 }] } }, 'BAD_REQUEST', 'filter.and[0]: Unrecognized key: "equals"'],
])('a bad request gets a code and a cause (%#)', async (options, code, message) => {
  const error = await search('vent', options).catch((caught) => caught);
  expect(error).toMatchObject({ message: expect.stringContaining(message), data: { code } });
  expect(error.data.stack).toBeUndefined();
});

test('the server listens on loopback, and lets nobody in without the key', async () => {
  expect(url).toMatch('http://127.0.0.1:');
  await expect(clientOf(url, 'wrong').collections.list.query()).rejects.toMatchObject({
    data: { code: 'UNAUTHORIZED' },
  });
  expect(await (await fetch(`${url}/trpc/runs.onProgress?input={"runId":1}`)).text()).toContain('UNAUTHORIZED');
  expect((await fetch(`${url}/artifacts`, { method: 'POST', body: 'x' })).status).toBe(401);
  expect(
    (await fetch(`${url}/artifacts/..%2Fadmin.key`, { headers: { authorization: `Bearer ${home.key}` } })).status,
  ).toBe(400);
});
