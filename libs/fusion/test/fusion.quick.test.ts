import { byRank, fuseRequestSchema, idsOf } from '@tandem/contracts';
import * as fusion from '@tandem/fusion';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import difflib from './fixtures/difflib.json';

const { convex, dbsf, dbsfFixed, rankBlend, rrf } = fusion;
const list = (scores) =>
  Object.entries(scores)
    .map(([id, score]) => ({ id, score }))
    .sort(byRank);
const candidatesOf = (dense, lexical) => ({
  dense: { top: list(dense), union: list(dense) },
  lexical: { top: list(lexical), union: list(lexical) },
});
const fuse = (request) => fusion.fuse(fuseRequestSchema.parse(request));
const ranges = { dense: [0.2, 1], lexical: [0, 30] };
const worked = candidatesOf({ A: 0.9, B: 0.8, C: 0.4 }, { B: 12, D: 6, A: 3 });

const BLENDS = {
  'min-max': (each) => convex(each, 0.5),
  theoretical: (each) => convex(each, 0.8, 'theoretical'),
  rank: (each) => convex(each, 0.5, 'rank'),
  rrf,
  dbsf,
  'dbsf-fixed': (each) => dbsfFixed(each, ranges),
  'dbsf-plus': ({ dense, lexical }) => fusion.dbsfPlus(dense.top, lexical.top),
  leser: (each) => convex(fusion.leserCandidates(each), 0.5),
};

test.each([
  ['min-max', [0.5, 0.9, 0, 0.166667], [0.5, 0.5]],
  ['theoretical', [0.85, 0.957895, 0.589474, 0.1], [0.8, 0.2]],
  ['rrf', [0.032266, 0.032522, 0.015873, 0.016129], [1, 1]],
  ['dbsf', [0.98051, 1.244842, 0.311018, 0.46363], [1, 1]],
  ['dbsf-fixed', [0.975, 1.15, 0.25, 0.2], [1, 1]],
])("%s gives its worked values, in a search and over a caller's lists", (method, scores, weights) => {
  const expected = Object.fromEntries([...'ABCD'].map((id, i) => [id, expect.closeTo(scores[i], 5)]));
  const byId = (hits) => Object.fromEntries(hits.map(({ id, score }) => [id, score]));
  const lists = [
    { hits: worked.dense.top.toReversed(), weight: weights[0], range: ranges.dense, min: -1 },
    { hits: worked.lexical.top, weight: weights[1], range: ranges.lexical, min: 0 },
  ];
  expect(byId(rankBlend(BLENDS[method](worked)))).toEqual(expected);
  expect(byId(fuse({ method, lists }))).toEqual(expected);
});

test.each(Object.keys(BLENDS))(
  '%s is finite on degenerate lists, and puts first what is best on both sides',
  async (method) => {
    const degenerate = [{}, { a: 3.2 }, { a: 2, b: 2, c: 2 }, { a: 0.1, b: 0.1, c: 0.1 }, { a: 0 }];
    for (const dense of degenerate) {
      for (const lexical of degenerate)
        expect(
          rankBlend(BLENDS[method](candidatesOf(dense, lexical))).filter(({ score }) => !Number.isFinite(score)),
        ).toEqual([]);
    }
    const scores = fc.dictionary(
      fc.constantFrom(...'abcdefg'),
      fc.integer({ min: 1, max: 90 }).map((n) => n / 100),
    );
    await fc.assert(
      fc.property(
        scores,
        scores,
        (dense, lexical) =>
          rankBlend(BLENDS[method](candidatesOf({ ...dense, best: 1 }, { ...lexical, best: 1 })))[0].id === 'best',
      ),
    );
  },
);

test('a single or constant list has its documented value', () => {
  expect([{ a: 3.2 }, { a: 2, b: 2 }, { a: 0 }].map((scores) => fusion.minMax(list(scores))[0].score)).toEqual([
    1, 1, 0,
  ]);
  expect([{ a: 3.2 }, { a: 0.1, b: 0.1, c: 0.1 }].map((scores) => fusion.distribution(list(scores))[0].score)).toEqual([
    0.5, 0.5,
  ]);
});

test("alpha 0 is exactly BM25's order, and alpha 1 exactly the dense order", async () => {
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(9), fc.nat(9)), { minLength: 1 }), (pairs) => {
      const each = candidatesOf(
        ...[0, 1].map((side) => Object.fromEntries(pairs.map((pair, i) => [`d${i}`, pair[side]]))),
      );
      expect(idsOf(rankBlend(convex(each, 0)))).toEqual(idsOf(each.lexical.top));
      expect(idsOf(rankBlend(convex(each, 1)))).toEqual(idsOf(each.dense.top));
    }),
  );
});

test('LeSeR ranks only the dense top 20, however BM25 likes the rest', () => {
  const dense = Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`d${i}`, 1 - i / 100]));
  const hits = rankBlend(BLENDS.leser(candidatesOf(dense, { d25: 99, d10: 5, d0: 0 })));
  expect([hits.length, hits[0].id, idsOf(hits).includes('d25')]).toEqual([20, 'd10', false]);
});

test('the oracle finds an alpha that puts the relevant document first, and static takes the middle of a plateau', () => {
  const curve = fusion.alphaCurve(worked, new Map([['A', 1]]));
  expect(rankBlend(convex(worked, fusion.oracleAlpha(curve)))[0].id).toBe('A');
  expect(fusion.fitAlpha([fusion.ALPHAS.map((alpha) => Number(alpha >= 0.2 && alpha <= 0.4))])).toBe(0.3);
});

test('dropping the rows that cannot contend changes no best three, whatever the weights', async () => {
  const scores = fc.array(fc.tuple(fc.nat(4), fc.nat(4)), { maxLength: 30, size: 'max' });
  await fc.assert(
    fc.property(scores, fc.constantFrom(...fusion.ALPHAS), (pairs, alpha) => {
      const lists = [0, 1].map((side) => pairs.map((pair, i) => ({ id: `d${i}`, score: pair[side] / 4 })));
      const [whole, pruned] = [new fusion.ScoreTable(lists), new fusion.ScoreTable(lists)];
      pruned.keepContenders(3);
      expect(pruned.top([alpha, 1 - alpha], 3)).toEqual(whole.top([alpha, 1 - alpha], 3));
    }),
  );
});

test('fuse takes any number of lists, reads distances the right way round, and says what a method lacks', () => {
  const distances = { hits: list({ near: 0.1, far: 0.9 }), lowerIsBetter: true, range: [0, 1], min: 2 };
  for (const method of ['rrf', 'dbsf', 'dbsf-fixed', 'min-max', 'theoretical']) {
    expect(idsOf(fuse({ method, lists: [distances, distances, distances] }))).toEqual(['near', 'far']);
  }
  expect(() => fuse({ method: 'dbsf-fixed', lists: [distances, { hits: [] }] })).toThrow(
    "lists[1]: dbsf-fixed needs the list's range",
  );
  expect(() => fuse({ lists: [{ hits: [...distances.hits, ...distances.hits] }] })).toThrow('an id is there twice');
});

test('a range is calibrated from the tails of the scores', () => {
  expect(fusion.calibrateRange(Array.from({ length: 101 }, (_, i) => 100 - i))).toEqual([1, 99]);
  expect([fusion.calibrateRange([]), fusion.calibrateRange([2, 2])]).toEqual([undefined, undefined]);
});

test("the fuzzy ratio is difflib's", () => {
  const worked = [
    ['redd', 'red', 0.857143],
    ['tshirt', 't-shirt', 0.923077],
    ['tide', 'diet', 0.25],
    ['diet', 'tide', 0.5],
  ];
  for (const [a, b, ratio] of [...worked, ...difflib]) expect(fusion.similarity([...a], [...b])).toBeCloseTo(ratio, 5);
});

test("DBSF+'s fuzzy score gives its worked values", async () => {
  const texts = ['Red cotton t-shirt', 'blue cotton shirt', 'one red mug', ''];
  expect(await Promise.all(texts.map(fusion.fuzzyScorer('one redd tshirt')))).toEqual(
    [0.741555, 0.534512, 0.693122, 0].map((score) => expect.closeTo(score, 5)),
  );
});
