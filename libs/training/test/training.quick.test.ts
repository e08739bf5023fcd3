import { openDevice, seededRandom } from '@tandem/compute';
import { byRank, runSettingsSchema } from '@tandem/contracts';
import { aggregatorFor } from '@tandem/dense';
import { checkpointIn, tinyModel } from '@tandem/testing';
import { contrastiveBatch, fineTune, fitFieldMixer, fitFieldWeights, minePairs } from '@tandem/training';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { pack } from '../src/encoder/packing';
import { PassLayout } from '../src/encoder/pass-layout';
import { Schedule } from '../src/schedule';

const device = await openDevice('cpu');
afterAll(() => device.close());

test('packing holds each sequence once, whole, and pools exactly its tokens', async () => {
  const slot = fc.option(
    fc.array(fc.integer({ min: 1, max: 99 }), { minLength: 1, maxLength: 16 }).map((ids) => Int32Array.from(ids)),
    { nil: undefined },
  );
  await fc.assert(
    fc.property(fc.array(slot, { maxLength: 30, size: 'max' }), (slots) => {
      const passes = pack(
        slots,
        { rowLength: 16, rowsPerPass: 5, roundUp: (rows) => rows + 1 },
        { pooling: 'mean', firstPosition: 2 },
      );
      slots.forEach((ids = [], s) => {
        const own = passes.flatMap(({ tokens, positions, segments, pooling }) =>
          [...tokens.data].flatMap((id, at) =>
            segments.data[at] === s + 1 ? [[id, positions.data[at], pooling.data[at]]] : [],
          ),
        );
        expect(own).toEqual([...ids].map((id, at) => [id, at + 2, Math.fround(1 / ids.length)]));
      });
    }),
  );
});

test('a pass has room for its rows and little more, and batches of about one length share a few sizes', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.integer({ min: 36, max: 46 }), { maxLength: 200, size: 'max' }),
      fc.integer({ min: 1, max: 64 }),
      (usual, odd) => {
        const layout = new PassLayout({ tokensPerPass: 16_384 }, 256);
        expect(new Set(usual.map((rows) => layout.roundUp(rows))).size).toBeLessThanOrEqual(4);
        expect(layout.roundUp(odd)).toBeGreaterThanOrEqual(odd);
        expect(layout.roundUp(odd)).toBeLessThanOrEqual(Math.min(64, 1.3 * odd));
      },
    ),
  );
});

describe('mining', () => {
  const list = (scores) =>
    Object.entries(scores)
      .map(([id, score]) => ({ id, score }))
      .sort(byRank);
  const side = (scores) => ({ top: list(scores), union: list(scores) });
  const candidates = {
    dense: side({ denseOnly: 0.99, copy: 0.9, sibling: 0.9, both: 0.7, positive: 0.5, lexicalOnly: 0.4, neither: 0.1 }),
    lexical: side({ lexicalOnly: 30, copy: 9, sibling: 9, both: 6, positive: 5, denseOnly: 4, neither: 1 }),
  };
  const identities = { positive: ['text', 'group'], copy: ['text'], sibling: ['group'] };
  const options = {
    negatives: 1,
    mining: 'antagonist',
    easyShare: 0,
    margin: 2,
    random: () => 0.5,
    identitiesOf: (id) => identities[id] ?? [id],
  };
  const mine = (grades, changes = {}) =>
    minePairs(candidates, new Map(Object.entries(grades)), { ...options, ...changes });

  test('takes first what both retrievers prefer to the positive, and never its copy or its group', () => {
    expect(mine({ positive: 1 })).toEqual([
      { positive: 'positive', negatives: ['both', 'lexicalOnly', 'denseOnly'], antagonists: 1 },
    ]);
  });

  test("can take one retriever's mistakes alone", () => {
    expect(['bm25', 'dense'].map((mining) => mine({ positive: 1 }, { mining })[0].negatives[0])).toEqual([
      'lexicalOnly',
      'denseOnly',
    ]);
  });

  test('keeps a query that BM25 ranks well only by the easy share', () => {
    expect([mine({ lexicalOnly: 1 }).length, mine({ lexicalOnly: 1 }, { easyShare: 0.6 }).length]).toEqual([0, 1]);
  });

  test('spares a document far above the positive, unless it was judged', () => {
    expect(mine({ positive: 1 }, { margin: 0.3 })[0].negatives).not.toContain('denseOnly');
    expect(mine({ positive: 1, denseOnly: 0 }, { margin: 0.3 })[0].negatives).toContain('denseOnly');
  });
});

const passage = (id, identity) => ({ tokens: Int32Array.of(0, id, 2), identities: [identity] });
const example = (id, identity, negative) => ({
  query: Int32Array.of(0, id + 1, 2),
  relevant: new Set([identity]),
  positive: passage(id, identity),
  negatives: [passage(9, negative)],
});

test("a batch masks a document that two queries share, and one query's positive mined for another", () => {
  const { labels } = contrastiveBatch([example(4, 'x', 'y'), example(5, 'x', 'n'), example(6, 'y', 'n')], {
    batchSize: 3,
    negatives: 1,
  });
  expect([...labels.mask.data].map((value) => (value ? '#' : '.')).join('')).toBe(
    ['.#....', '#.....', '...#..'].join(''),
  );
});

describe('the schedule', () => {
  const run = (steps, budgetMs) => {
    const schedule = new Schedule(steps, budgetMs, () => now);
    const rates = [];
    while (schedule.progress < 1) {
      rates.push(schedule.rateFactor);
      schedule.step++;
      now += 10;
    }
    return rates;
  };
  let now = 0;

  test.each([
    ['its steps', 100, Infinity, 100],
    ['its budget', 1000, 505, 50],
  ])('warms up, decays, and ends within %s', (_, steps, budgetMs, expected) => {
    const rates = run(steps, budgetMs);
    expect(rates.length).toBe(expected);
    expect(Math.max(rates[0], rates.at(-1))).toBeLessThan(0.1);
    expect(rates[expected / 10]).toBeGreaterThan(0.95);
  });
});

test.each([
  [[0.5, 0.7, 0.6], 2],
  [[0.5, 0.4, 0.5], 0],
])('fine-tuning with the dev scores %j keeps step %i', async (scores, keptStep) => {
  const checkpoint = await checkpointIn(await tinyModel({ words: [...'abcdef'] }));
  const [seen, kept] = [[], []];
  const result = await fineTune({
    device,
    checkpoint,
    examples: [example(4, 'x', 'n'), example(6, 'y', 'n')],
    settings: runSettingsSchema.parse({ epochs: 4, batchSize: 2 }),
    budgetMs: Infinity,
    score: async (weights) => scores[seen.push(weights) - 1],
    keep: async (weights) => kept.push(weights),
    onStep: async () => {},
  });
  expect(result).toMatchObject({ steps: 4, keptStep });
  expect(kept.at(-1)).toBe(keptStep ? seen[1] : undefined);
});

test('fine-tuning that is stopped and resumed ends on the same weights', async () => {
  const checkpoint = await checkpointIn(await tinyModel({ words: [...'abcdef'] }));
  const examples = [example(4, 'x', 'n'), example(6, 'y', 'n'), example(5, 'z', 'x'), example(7, 'w', 'y')];
  const settings = runSettingsSchema.parse({ epochs: 4, batchSize: 2, learningRate: 0.01 });
  const ending = async (more) => {
    let [last, score] = [undefined, more.resume ? 10 : 0];
    const hooks = { score: async () => score++, keep: async (weights) => (last = weights), onStep: async () => {} };
    await fineTune({ device, checkpoint, examples, settings, budgetMs: Infinity, ...hooks, ...more });
    return last;
  };
  const saves = [];
  const whole = await ending({
    saving: { everyMs: -1, save: async (standing, optimiser) => saves.push(structuredClone({ standing, optimiser })) },
  });
  expect(saves[2].standing.steps).toBe(3);
  expect(await ending({ resume: structuredClone(saves[2]) })).toEqual(whole);
  const forgetful = { ...saves[2], optimiser: { ...saves[2].optimiser, steps: 0 } };
  expect(await ending({ resume: forgetful })).not.toEqual(whole);
});

test('BM25F weights climb to the best of the grid', async () => {
  const start = { k1: 1.2, fields: ['title', 'text'].map((name) => ({ name, weight: 1, b: 0.75 })) };
  const { fields } = await fitFieldWeights(
    start,
    ['title', 'text'],
    async ({ fields }) => -Math.abs(fields[0].weight - 4) - Math.abs(fields[1].b - 0.3),
  );
  expect(fields).toMatchObject([
    { weight: 4, b: 0.75 },
    { weight: 1, b: 0.3 },
  ]);
});

test('attention learns which field each kind of query needs, which fixed weights cannot', async () => {
  const random = seededRandom(2);
  const examples = Array.from({ length: 40 }, (_, i) => {
    const [right, wrong] =
      i % 2
        ? [
            [0.6, 0.2],
            [0.2, 0.6],
          ]
        : [
            [0.2, 0.6],
            [0.6, 0.2],
          ];
    const candidates = [right, wrong].map((cosines, c) => ({
      cosines: [...cosines.map((value) => value + random() / 50), NaN],
      isRelevant: c === 0,
    }));
    return { vector: Float32Array.of(i % 2, 1 - (i % 2)), candidates };
  });
  const wins = async (kind) => {
    const mixer = await fitFieldMixer(device, examples, 3, kind);
    return examples.filter(({ vector, candidates }) => {
      const { weights } = aggregatorFor(kind, [true, true, false], vector, mixer);
      const [right, wrong] = candidates.map(({ cosines }) => weights[0] * cosines[0] + weights[1] * cosines[1]);
      return right > wrong;
    }).length;
  };
  expect(await wins('attention')).toBe(40);
  expect(await wins('linear')).toBeLessThan(32);
});
