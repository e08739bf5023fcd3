import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { seededRandom, shuffled } from '@tandem/compute';
import { idsOf } from '@tandem/contracts';
import { beirFolder, folderWith, Home, mockLanguageModel, plantedNicknames, plantedPhrases } from '@tandem/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';

const writer = await mockLanguageModel(({ body }) => `nick${/name(\d+)/.exec(body.messages[1].content)[1]}?`);
const home = new Home({ TANDEM_LLM_URL: writer.url });
const { api, stop } = await home.serve();
afterAll(async () => {
  writer.close();
  await stop();
});

const ndcg = (metrics) => metrics['ndcg@10'];
const { documents, queries } = plantedPhrases();

describe('a collection without a model', () => {
  const collection = 'phrases';
  const page = `${folderWith()}/report.html`;
  const found = async (query, options = {}) => idsOf((await api.search.query({ collection, query, ...options })).hits);
  let run, report;

  // The tests share this collection, so each undoes what it changes.
  beforeAll(async () => {
    await home.run('import', collection, beirFolder(documents, queries), '--model', 'none');
    ({ run, report } = await home.json('tune', collection, '--html', page));
  });

  test('learns word order without its memory, and finds more with it', async () => {
    expect([run.promoted, report.method, report.gate.verdict]).toEqual([true, 'ranker', 'passed']);
    const { after } = report.splits.test;
    expect(ndcg(after['ranker-no-memory'])).toBeGreaterThan(ndcg(after.bm25) + 0.15);
    expect(ndcg(after.ranker)).toBeGreaterThan(ndcg(after['ranker-no-memory']) + 0.15);
    expect((await api.evaluate.query({ collection })).methods).toEqual(after);
    expect((await home.json('eval', collection, '--no-memory')).methods.ranker).toEqual(after['ranker-no-memory']);
  });

  test('is chosen on a held-out score that dev bears out', () => {
    const { low, high } = report.splits.dev.tests.ranker;
    expect(report.selection.ranker.score).toSatisfy((score) => score >= low && score <= high);
  });

  test('keeps its memory behind the switch, the filter and deletions', async () => {
    expect((await found('alias3'))[0]).toBe('secret3');
    expect(await found('alias3', { memory: false })).not.toContain('secret3');
    expect(await found('alias3', { filter: { not: { field: 'id', eq: 'secret3' } } })).not.toContain('secret3');
    const secret = await api.documents.get.query({ collection, id: 'secret3' });
    onTestFinished(() => api.documents.upsert.mutate({ collection, documents: [secret] }));
    await api.documents.delete.mutate({ collection, ids: ['secret3'] });
    expect((await found('alias3')).sort()).toEqual(['right3', 'wrong3']);
  });

  test('does not bury a document that nobody has judged', async () => {
    const fields = { text: 'red99 barn99 stands near old well' };
    await api.documents.upsert.mutate({ collection, documents: [{ id: 'new', fields }] });
    onTestFinished(() => api.documents.delete.mutate({ collection, ids: ['new'] }));
    expect((await found('red99 barn99 old well'))[0]).toBe('new');
  });

  test('explains a hit by its features, and pages agree', async () => {
    const { hits } = await api.search.query({ collection, query: 'red5 barn5 old', explain: true });
    expect(hits[0].explanation.ranker).toMatchObject({ score: hits[0].score, rank: 1, weight: 1 });
    expect(Object.keys(hits[0].explanation.ranker.features)).toHaveLength(6);
    const pages = await Promise.all([0, 25].map((offset) => found('old well', { offset, limit: 25 })));
    expect(pages.flat()).toEqual(await found('old well', { limit: 50 }));
  });

  test('reports as a page with charts, and records what it learned from', () => {
    expect(readFileSync(page, 'utf8')).toMatch(/Gate passed[^]*<svg[^]*ranker-no-memory/);
    expect(report).toMatchObject({
      settings: { seed: 1 },
      data: { seq: 1, judgments: expect.stringMatching(/^\w{16}$/) },
    });
  });

  test('makes the same release again from the same seed, whatever the test judgments say, and prunes old candidates', async () => {
    const { items } = await api.judgments.list.query({ collection, limit: 1000 });
    const tested = new Set(report.splits.test.wins.map(({ id }) => id));
    const tune = async () => (await home.json('tune', collection, '--promote', 'never')).run.release;
    const first = await tune();
    const judgments = items
      .filter(({ id }) => tested.has(id))
      .map(({ id }) => ({ queryId: id, documentId: 'wrong0', grade: 3 }));
    await api.judgments.upsert.mutate({ collection, judgments });
    onTestFinished(() => api.judgments.delete.mutate({ collection, judgments }));
    const second = await tune();
    const [a, b] = (await api.releases.list.query({ collection })).filter(({ number }) =>
      [first, second].includes(number),
    );
    expect(b.spec).toEqual(a.spec);
    expect(b.report.gate).toEqual(a.report.gate);
    expect(b.report.splits.test.after).not.toEqual(a.report.splits.test.after);

    // Two more candidates push out the oldest and its files, but not what a rollback needs.
    const folder = `${home.folder}/artifacts`;
    const tuneWith = (seed) => home.run('tune', collection, '--promote', 'never', '--no-memory', '--seed', seed);
    await tuneWith('2');
    const before = readdirSync(folder);
    for (const name of before) utimesSync(`${folder}/${name}`, 0, 0);
    await tuneWith('3');
    expect((await api.releases.list.query({ collection })).map(({ number }) => number)).toEqual([1, 2, 4, 5, 6]);
    await expect
      .poll(() => readdirSync(folder).filter((name) => before.includes(name)).length)
      .toBeLessThan(before.length);
    expect(await home.json('doctor')).toMatchObject({ problems: [] });
    await expect(found('alias4', { release: 6, memory: true })).rejects.toThrow('no judgment memory');
    expect(await api.releases.rollback.mutate({ collection })).toEqual({ live: 1 });
    await api.releases.promote.mutate({ collection, release: 2 });
  });
});

test('a run starts from the last release that loads when the live one is damaged, and replaces it', async () => {
  const collection = 'damaged';
  await home.run('import', collection, beirFolder(documents, queries), '--model', 'none');
  await home.run('tune', collection, '--seed', '7');
  const { spec } = (await api.releases.list.query({ collection })).find(({ live }) => live);
  // Other collections with these queries share the file.
  const path = `${home.folder}/artifacts/${spec.learnedFrom}`;
  const bytes = readFileSync(path);
  onTestFinished(() => writeFileSync(path, bytes));
  writeFileSync(path, 'rot');
  onTestFinished(() => api.collections.delete.mutate({ collection }));
  const { run, report } = await home.json('tune', collection, '--seed', '8');
  expect([report.baseRelease, run.release, run.promoted]).toEqual([1, 3, true]);
  expect((await api.search.query({ collection, query: 'alias3' })).hits[0].id).toBe('secret3');
});

test('a release whose ranker is damaged answers by bm25, cannot be promoted, and recovers with its file', async () => {
  const own = new Home();
  const collection = 'rotten';
  await own.run('import', collection, beirFolder(documents, queries), '--model', 'none');
  await own.run('tune', collection);
  const { spec } = (await own.json('releases', collection)).releases.at(-1);
  const path = `${own.folder}/artifacts/${spec.methods.ranker.model}`;
  const bytes = readFileSync(path);
  writeFileSync(path, 'rot');
  const server = await own.serve('serve');
  onTestFinished(() => server.stop());
  const served = async () => (await server.api.search.query({ collection, query: 'alias3' })).method;
  expect(await served()).toBe('bm25');
  await expect(own.run('promote', collection, '2')).rejects.toThrow('ranker is not available: it could not be loaded');
  writeFileSync(path, bytes);
  await expect.poll(served, { timeout: 60_000 }).toBe('ranker');
});

test('shuffled labels leave the live release in place, even where a few documents are always the answer', async () => {
  const answers = shuffled(
    queries.map((_, i) => `secret${i % 3}`),
    seededRandom(1),
  );
  const folder = beirFolder(
    documents,
    queries.map(([text], i) => [text, answers[i]]),
  );
  await home.run('import', 'shuffled', folder, '--model', 'none');
  const { run, report } = await home.json('tune', 'shuffled');
  expect(report.splits.dev.comparison.low).toBeGreaterThan(0);
  expect(run).toMatchObject({ promoted: false, message: expect.stringContaining("other queries' judgments") });
});

describe('without judgments', async () => {
  const { data, model } = await plantedNicknames();
  const QUICK = ['--learning-rate', '0.01', '--epochs', '30', '--batch-size', '12'];

  test("a run trains on the language model's queries, calls its gain unproven, and leaves the choice to the user", async () => {
    await home.run('import', 'bare', `${data}/corpus.jsonl`, '--model', model);
    const { run, report } = await home.json('tune', 'bare', ...QUICK);
    expect(writer.requests).toHaveLength(12);
    expect(report).toMatchObject({
      data: { synthetic: 'llm' },
      gate: { verdict: 'unproven' },
      training: { pairs: 11 },
    });
    expect(run).toMatchObject({ promoted: false, message: expect.stringContaining('unproven') });
    expect((await api.collections.get.query({ collection: 'bare' })).counts).toMatchObject({
      queries: 0,
      judgments: 0,
    });
    expect(await home.run('report', 'bare')).toContain('queries are synthetic');
    expect(await api.releases.promote.mutate({ collection: 'bare', release: 2 })).toEqual({ live: 2 });
  });

  test('or on queries from the corpus, which real judgments then put to the test', async () => {
    await home.run('import', 'judged', data, '--model', model);
    const { report } = await home.json('tune', 'judged', '--labels', 'corpus', ...QUICK);
    expect(report).toMatchObject({
      data: { synthetic: 'corpus', queries: { encoder: 11 } },
      method: 'static',
      alpha: 0.5,
    });
    expect([report.gate.verdict, report.splits.dev.queries > 0]).toEqual([
      expect.stringMatching(/passed|failed/),
      true,
    ]);
  });
});
