import { openDevice, seededRandom } from '@tandem/compute';
import {
  artifactKeySchema,
  byRank,
  getJson,
  idsOf,
  putJson,
  searchOptionsSchema,
  TandemError,
} from '@tandem/contracts';
import { crossValidate, selectMethod } from '@tandem/evaluation';
import { alone, METHOD_MODULES, openRelease } from '@tandem/search';
import { memoryCollection } from '@tandem/testing';
import { fitMethods, FITTERS } from '@tandem/training';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';

// Each part has two pages, and people want the manual. BM25 prefers the advert, which repeats the part's name.
const PARTS = Array.from({ length: 40 }, (_, i) => `part${i}`);
const documents = PARTS.flatMap((part) => [
  { id: `advert-${part}`, fields: { title: 'advert', text: `${part} ${part}` } },
  { id: `manual-${part}`, fields: { title: 'manual', text: `${part} fitting and care` } },
]);
const queries = PARTS.map((part) => ({ id: part, text: part, grades: new Map([[`manual-${part}`, 1]]) }));
const { replica, artifacts, spec, close } = await memoryCollection(documents);
const device = await openDevice('cpu');
afterAll(() => Promise.all([close(), device.close()]));

async function open(changes = {}, table = METHOD_MODULES, from = artifacts) {
  const { searcher, close } = await openRelease(replica, from, { ...spec, ...changes }, undefined, table);
  onTestFinished(close);
  const search = async (text, options = {}) => (await searcher.search([text], searchOptionsSchema.parse(options)))[0];
  return { searcher, search };
}

async function fit(methods, fitters = FITTERS) {
  const { searcher } = await open();
  const context = {
    searcher,
    queries,
    artifacts,
    training: { encoder: queries, fusion: [] },
    settings: { memory: true },
  };
  return fitMethods(
    methods,
    { ...context, device: async () => device, random: seededRandom(1), budgetMs: 1, report: async () => {} },
    fitters,
  );
}

test('a new method is one module and one fitter: it is fitted, chosen, stored and served', async () => {
  const kindOf = (id) => id.split('-')[0];
  const favouring = (kind, hits) =>
    hits.map(({ id, score }) => ({ id, score: kindOf(id) === kind ? 10 * score : score })).sort(byRank);
  const method = {
    needsEncoder: false,
    state: { schema: z.object({ kind: artifactKeySchema }) },
    async load(state, release) {
      const kind = await getJson(release.artifacts, state.kind);
      return {
        fuse: (retrieval) =>
          alone(
            'lexical',
            retrieval.lexicalTop().then((lists) => lists.map((hits) => favouring(kind, hits))),
          ),
      };
    },
  };
  const fitter = async (context) => {
    const wantedKind = ([{ grades }]) => kindOf([...grades.keys()][0]);
    const heldOut = await crossValidate(
      await context.retrieved(),
      async (fitted) =>
        ({ candidates, grades }) =>
          Number(grades.has(favouring(wantedKind(fitted), candidates.lexical.top)[0].id)),
    );
    return { state: { kind: await putJson(context.artifacts, wantedKind(context.queries)) }, heldOut };
  };
  const table = { ...METHOD_MODULES, favourite: method };
  const untuned = await open({}, table);
  expect(() => untuned.searcher.retrieve(['part7'], ['favourite'])).toThrow('a tuning run on judgments fits it');

  const { states, heldOut } = await fit(['bm25', 'favourite'], { ...FITTERS, favourite: fitter });
  const chosen = selectMethod(heldOut, 'bm25', ['bm25', 'favourite']).method;
  const { search } = await open({ method: chosen, methods: JSON.parse(JSON.stringify(states)) }, table);
  expect(await search('part7')).toMatchObject({
    method: 'favourite',
    hits: [{ id: 'manual-part7' }, { id: 'advert-part7' }],
  });
  expect(idsOf((await search('part7', { method: 'bm25' })).hits)).toEqual(['advert-part7', 'manual-part7']);
});

test("every method's fitter gives a state that its module loads", async () => {
  const { states, heldOut } = await fit(Object.keys(METHOD_MODULES));
  expect(Object.keys(states)).toEqual(Object.keys(FITTERS));
  const { searcher, search } = await open({ methods: JSON.parse(JSON.stringify(states)) });
  expect(searcher.methods).toEqual(Object.keys(METHOD_MODULES));
  for (const method of searcher.methods) {
    expect(heldOut[method], method).toHaveLength(queries.length);
    expect((await search('part7', { method })).hits.length, method).toBeGreaterThan(1);
  }
  expect((await search('part7', { method: 'ranker', memory: false })).hits[0].id).toBe('manual-part7');
});

test.each([
  ['a lost file', { model: '0'.repeat(64) }],
  ['a state of another shape', { weights: 3 }],
])('a method with %s is unavailable, and its release serves by static', async (_, ranker) => {
  const { searcher, search } = await open({ method: 'ranker', methods: { ranker } });
  expect(searcher.methods).not.toContain('ranker');
  expect(await search('part7')).toEqual(await search('part7', { method: 'static' }));
  await expect(search('part7', { method: 'ranker' })).rejects.toThrow(
    'ranker is not available: it could not be loaded',
  );
});

test('a method whose file is put back serves again', async () => {
  const { states } = await fit(['ranker']);
  let isLost = true;
  const get = (key) => artifacts.get(isLost && key === states.ranker.model ? '0'.repeat(64) : key);
  const { searcher, search } = await open({ method: 'ranker', methods: states }, METHOD_MODULES, { ...artifacts, get });
  for (const [lost, method] of [
    [true, 'static'],
    [false, 'ranker'],
  ]) {
    isLost = lost;
    await searcher.parts.methods.loadPending();
    expect((await search('part7')).method).toBe(method);
  }
});

test('files that are only out of reach fail the load, so that it is tried again', async () => {
  const model = '0'.repeat(64);
  const get = (key) =>
    key === model ? Promise.reject(new TandemError('BAD_GATEWAY', 'S3 is down.')) : artifacts.get(key);
  await expect(open({ methods: { ranker: { model } } }, METHOD_MODULES, { ...artifacts, get })).rejects.toThrow(
    'S3 is down',
  );
});
