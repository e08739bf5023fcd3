import { crossValidate, foldsOf, gate, selectMethod, splitReport } from '@tandem/evaluation';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const FILLERS = Array.from({ length: 12 }, (_, i) => `filler${i}`);

/** Each query's answer stands at the given rank, or nowhere for 0. */
function reportOf(ranks) {
  const queries = ranks.map(([, , language], i) => ({
    id: `q${i}`,
    text: `q${i}`,
    language,
    grades: new Map([[`d${i}`, 1]]),
  }));
  const rankings = (side) =>
    queries.map(({ grades }, i) => ({
      grades,
      ranking: ranks[i][side] ? FILLERS.toSpliced(ranks[i][side] - 1, 0, `d${i}`) : FILLERS,
    }));
  return splitReport({
    queries,
    live: rankings(0),
    before: { bm25: rankings(0) },
    after: { bm25: rankings(0), ranker: rankings(1) },
    method: 'ranker',
    curves: [],
    segmentsOf: ({ language = 'en' }) => [{ kind: 'language', name: language }],
  });
}
const times = (count, ...ranks) => Array(count).fill(ranks).flat();

describe('the gate', () => {
  test.each([
    ['passes a steady gain', times(10, [3, 1], [2, 1]), 'passed', 'beats release 1'],
    ['stops a lead that could be chance', [...times(5, [3, 1], [1, 3]), [2, 1]], 'failed', 'could be chance'],
    ['stops a loss', times(10, [1, 2], [1, 3]), 'failed', 'does not beat'],
    [
      'stops a gain that one language pays for',
      [...times(40, [5, 1]), ...times(4, [1, 2, 'am'], [1, 3, 'am'])],
      'failed',
      'language am',
    ],
    ['cannot be passed by one query', [[0, 1]], 'failed', 'could be chance'],
  ])('%s', (_, ranks, verdict, reason) => {
    expect(gate(reportOf(ranks), 1)).toEqual({ verdict, reason: expect.stringContaining(reason) });
  });

  test('calls a gain unproven without real judgments', () => {
    expect(gate(undefined, 1).verdict).toBe('unproven');
  });
});

test('a report classes each miss, orders wins and losses, and counts unjudged hits', () => {
  expect(
    reportOf([
      [1, 0],
      [1, 12],
      [2, 1],
      [0, 1],
      [1, 2],
    ]),
  ).toMatchObject({
    misses: {
      neverRetrieved: 1,
      rankedTooLow: 1,
      examples: [
        { documentId: 'd0', rank: null },
        { documentId: 'd1', rank: 12 },
      ],
    },
    wins: [{ id: 'q3' }, { id: 'q2' }],
    losses: [{ after: 0 }, { after: 0 }, { id: 'q4' }],
    unjudgedShare: 47 / 50,
  });
});

test('cross-validation never scores a query by a fit that saw it or a copy of it', async () => {
  const texts = fc.array(fc.stringMatching(/^[a-cA-C]{1,3}[ ?]?$/), { minLength: 20, maxLength: 60 });
  const plain = (text) => text.toLowerCase().replace(/\W/g, '');
  await fc.assert(
    fc.property(texts, async (all) => {
      const queries = all.map((text, i) => ({ id: `${i}`, text }));
      const seen = await crossValidate(
        queries,
        async (fitted) =>
          ({ text }) =>
            fitted.filter((other) => plain(other.text) === plain(text)).length,
      );
      expect(seen).toEqual(queries.map(() => 0));
    }),
  );
  expect(foldsOf(Array.from({ length: 2000 }, (_, i) => ({ text: `${i}` })))).toHaveLength(1);
});

test('selection prefers a steady small gain to a lucky large one, and static to either if nothing is sure', () => {
  const scores = {
    static: [0.5, 0.5, 0.5, 0.5, 0.5, 0.5],
    ranker: [0.55, 0.56, 0.54, 0.55, 0.56, 0.54],
    'qdap-l': [1, 0.3, null, null, null, null],
  };
  expect(selectMethod(scores, 'static', ['ranker', 'qdap-l'])).toMatchObject({
    method: 'ranker',
    selection: { 'qdap-l': { queries: 2 } },
  });
  expect(selectMethod(scores, 'static', ['qdap-l']).method).toBe('static');
});
