import { readFileSync } from 'node:fs';
import {
  assignRoles,
  compare,
  evaluateRun,
  meanMetrics,
  metric,
  seenKey,
  splitQueries,
  tuningRoles,
} from '@tandem/evaluation';
import { readQrels, readRun } from '@tandem/formats';
import { dataFolder } from '@tandem/testing';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const grades = new Map(Object.entries({ a: 3, b: 1, c: 1, n: 0 }));

test('each metric has its worked value', () => {
  const names = ['ndcg@3', 'recall@3', 'map@3', 'map', 'mrr', 'precision@10', 'success@1', 'success@2'];
  const expected = [
    (1 / Math.log2(3) + 3 / 2) / (3 + 1 / Math.log2(3) + 1 / 2),
    2 / 3,
    (1 / 2 + 2 / 3) / 3,
    (1 / 2 + 2 / 3 + 3 / 5) / 3,
    1 / 2,
    0.3,
    0,
    1,
  ];
  expect(Object.values(meanMetrics([{ ranking: ['n', 'b', 'a', 'x', 'c'], grades }], names))).toEqual(
    expected.map((value) => expect.closeTo(value, 9)),
  );
});

test('no metric leaves the range from 0 to 1', async () => {
  await fc.assert(
    fc.property(fc.shuffledSubarray([...'abcnxyz']), (ranking) =>
      Object.values(meanMetrics([{ ranking, grades }])).every((value) => value >= 0 && value <= 1),
    ),
  );
});

test('an unknown metric is refused by name', () => {
  expect(() => metric('constructor@10')).toThrow('"constructor@10" is not a metric');
});

test('a judged query without results scores 0, and an unjudged one is counted out', () => {
  const run = new Map(['q1', 'q3'].map((id) => [id, [{ id: 'a', score: 1 }]]));
  const result = evaluateRun(run, new Map(['q1', 'q2'].map((id) => [id, grades])), { metrics: ['mrr'] });
  expect(result).toEqual({ metrics: { mrr: 0.5 }, queries: 2, withoutResults: 1, withoutJudgments: 1 });
});

test("the paired test gives Student's own example: his sleep data, scaled to a tenth", () => {
  const differences = [1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4].map((hours) => hours / 10);
  expect(compare(differences, Array(10).fill(0))).toEqual({
    gain: expect.closeTo(0.158, 6),
    low: expect.closeTo(0.07001142, 6),
    high: expect.closeTo(0.24598858, 6),
    p: expect.closeTo(0.002833, 6),
  });
  expect(compare([1, 0], [1, 0]).p).toBe(1);
});

describe('splits', () => {
  const queries = Array.from({ length: 2000 }, (_, i) => ({ id: `q${i}`, text: `query ${i}`, grades }));

  test('are made where the data has none, and a query keeps its split as others arrive', () => {
    const { train, dev, test } = splitQueries(queries);
    expect([train, dev, test].map(({ length }) => length / 2000)).toEqual(
      [0.7, 0.15, 0.15].map((share) => expect.closeTo(share, 1)),
    );
    expect(dev).toEqual(expect.arrayContaining(splitQueries(queries.slice(0, 300)).dev));
  });

  test('leave a given test split as it is, and take dev from train', () => {
    const given = queries.map((query, i) => ({ ...query, split: i < 100 ? 'test' : 'train' }));
    expect(splitQueries(given).test).toEqual(given.slice(0, 100));
    expect(splitQueries(given).dev.length).toBeGreaterThan(200);
  });

  test('keep every other query in its place when a few are marked dev or test', async () => {
    const marks = fc.dictionary(fc.nat(499).map(String), fc.constantFrom('dev', 'test'), { minKeys: 1, maxKeys: 10 });
    await fc.assert(
      fc.property(marks, fc.constantFrom(undefined, 'train'), (marked, usual) => {
        const plain = queries.slice(0, 500).map((query) => ({ ...query, split: usual }));
        const others = (splits) =>
          Object.values(splits).map((split) => split.filter(({ id }) => !marked[id.slice(1)]).map(({ id }) => id));
        const after = splitQueries(plain.map((query, i) => ({ ...query, split: marked[i] ?? usual })));
        expect(others(after)).toEqual(others(splitQueries(plain)));
        for (const [i, split] of Object.entries(marked)) expect(after[split].map(({ id }) => id)).toContain(`q${i}`);
      }),
      { numRuns: 20 },
    );
  });

  test('never report on a query that was learned from, whether it is drawn or marked', () => {
    const [drawn] = splitQueries(queries).test;
    const marked = { ...splitQueries(queries).train[0], split: 'test' };
    const all = queries.map((query) => (query.id === marked.id ? marked : query));
    const { train, test } = splitQueries(all, new Set([drawn, marked].map(seenKey)));
    expect([drawn, marked].map((query) => [train.includes(query), test.includes(query)])).toEqual([
      [true, false],
      [false, false],
    ]);
  });

  test('never train on a held-out query under another spelling, nor judge on a learned one', () => {
    const twins = [
      { id: 'held', text: 'Why  so DRY?', split: 'test' },
      { id: 'twin', text: 'why so dry', split: 'train' },
      { id: 'seen', text: 'old', split: 'dev' },
    ];
    expect(assignRoles(twins, new Set([seenKey({ text: 'old' })]))).toEqual({
      encoder: [],
      fusion: [],
      dev: [],
      test: [twins[0]],
    });
  });

  test('that are too few to train on all go to the gate of a synthetic run', () => {
    const few = queries.slice(0, 2);
    const { encoder, fusion, dev, test } = tuningRoles('c', few, new Set(), { labels: 'auto', hasEncoder: true });
    expect([encoder, fusion, dev.length + test.length]).toEqual([[], [], 2]);
  });

  test('that cannot be tuned on say why', () => {
    const judged = { labels: 'judged', hasEncoder: true };
    expect(() => tuningRoles('c', [], new Set(), judged)).toThrow('it has no judgments');
    expect(() =>
      tuningRoles(
        'c',
        queries.map((query) => ({ ...query, split: 'test' })),
        new Set(),
        judged,
      ),
    ).toThrow('in the test split');
    expect(() => tuningRoles('c', queries.slice(0, 2), new Set(), judged)).toThrow('too few queries');
  });
});

describe.skipIf(!dataFolder)("NIST's trec_eval fixtures", () => {
  const NAMES = {
    ndcg_cut: 'ndcg',
    ndcg: 'ndcg',
    recall: 'recall',
    map_cut: 'map',
    map: 'map',
    recip_rank: 'mrr',
    P: 'precision',
    success: 'success',
  };

  test.each([
    ['out.test.a', 'qrels.test', 'results.test', 1],
    ['out.test.aq', 'qrels.test', 'results.test', 1],
    ['out.test.aqc', 'qrels.test', 'results.trunc', 1],
    ['out.test.aql', 'qrels.rel_level', 'results.test', 2],
  ])('%s is matched to four decimals', async (output, qrelsFile, runFile, minGrade) => {
    const folder = `${dataFolder}/trec_eval`;
    const [qrels, run] = [await readQrels(`${folder}/${qrelsFile}`), await readRun(`${folder}/${runFile}`)];
    const lines = [
      ...readFileSync(`${folder}/${output}`, 'utf8').matchAll(
        new RegExp(`^(${Object.keys(NAMES).join('|')})(?:_(\\d+))?\\s+(\\S+)\\s+(\\S+)$`, 'gm'),
      ),
    ];
    expect(lines.length).toBeGreaterThan(40);
    for (const [line, kind, k, queryId, expected] of lines) {
      const name = NAMES[kind] + (k ? `@${k}` : '');
      const judged = queryId === 'all' ? qrels : new Map([[queryId, qrels.get(queryId)]]);
      const actual = evaluateRun(run, judged, { metrics: [name], minGrade }).metrics[name];
      expect(Math.abs(actual - Number(expected)), line).toBeLessThanOrEqual(0.00005001);
    }
  });
});
