import {
  addNetworks,
  JudgmentMemory,
  MEMORY_FEATURES,
  scoreRow,
  wordFeatureNames,
  wordFeatures,
  WordRecall,
} from '@tandem/fusion';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const wordsOf = (terms) => [...terms].map((term) => ({ term, weight: 1 }));

test('pairs, coverage and the best clause equal a naive reading of the text', () => {
  const text = fc.array(fc.integer({ min: -3, max: 4 }), { maxLength: 40, size: 'max' });
  fc.assert(
    fc.property(text, (tokens) => {
      const places = [...tokens.keys()].filter((place) => tokens[place] >= 0);
      const field = { length: tokens.length, places, words: places.map((place) => tokens[place]) };
      const [row] = wordFeatures(
        { words: wordsOf('abcde'), sequence: [0, 1, 2, -1, 3, 4], documents: [[field]] },
        Array(5).fill(0.5),
      );
      const feature = (name) => row[wordFeatureNames(['text']).indexOf(name)];
      const share = (some) => new Set(some.filter((token) => token >= 0)).size / 5;
      const pairs = tokens.filter((token, i) => [1, 2, 4].includes(token) && tokens[i - 1] === token - 1);
      expect(row).toHaveLength(wordFeatureNames(['text']).length);
      expect(row.every(Number.isFinite)).toBe(true);
      expect([feature('coverage'), feature('pairs'), feature('best clause')]).toEqual(
        [share(tokens), share(pairs), Math.max(0, ...tokens.map((_, i) => share(tokens.slice(i, i + 12))))].map(
          (value) => expect.closeTo(value, 9),
        ),
      );
    }),
  );
});

test('a memory that forgets a query says just what one says that never had it, before and after it is stored', () => {
  const letters = fc.uniqueArray(fc.constantFrom(...'abcdef'), { minLength: 1 });
  const query = fc.record({
    terms: letters,
    grades: fc.uniqueArray(fc.tuple(fc.constantFrom(...'xyz'), fc.nat(2)), { selector: ([id]) => id }),
  });
  fc.assert(
    fc.property(fc.array(query, { minLength: 1 }), (all) => {
      const remembered = all.map(({ terms, grades }, i) => ({
        key: `${i}`,
        words: wordsOf(terms),
        vector: Float32Array.of(i / 10, 0.5),
        grades,
      }));
      const says = (memory, forget) => {
        const recollection = memory.recall(remembered[0].words, ['x'], forget);
        return [
          recollection.nominees(new Set('x')),
          ...[...'xyz'].map((id) => recollection.features(id, remembered[0].vector)),
        ];
      };
      const stored = JudgmentMemory.decode(new JudgmentMemory(remembered).encode());
      expect(says(stored, { key: '0' })).toEqual(says(new JudgmentMemory(remembered.slice(1))));
    }),
  );
});

test('a memory that does not forget finds its own judgments', () => {
  const memory = new JudgmentMemory([
    { key: 'k', words: wordsOf('ab'), vector: new Float32Array(), grades: [['x', 1]] },
  ]);
  const nearest = (forget) =>
    memory.recall(wordsOf('ab'), [], forget).features('x')[MEMORY_FEATURES.indexOf('memory: nearest query')];
  expect([nearest(), nearest({ key: 'k' }), nearest({ documents: ['x'] })]).toEqual([expect.closeTo(1, 6), 0, 0]);
});

test('a word that answers never have loses its weight, but not by its own query alone', () => {
  const asked = new Map([
    ['explain', 0],
    ['vent', 1],
  ]);
  const recall = WordRecall.of([
    asked,
    asked,
    new Map([
      ['rare', 0],
      ['frost', 1],
    ]),
  ]);
  expect([recall.recall('explain'), recall.recall('vent'), recall.recall('unseen')]).toEqual([0.25, 0.75, 0.5]);
  expect(recall.recall('rare', new Map([['rare', 0]]))).toBe(0.5);
});

const naiveScore = ({ linear, hidden, bias, output }, row) => {
  const times = (weights, unit) => row.reduce((total, value, f) => total + value * weights[unit * row.length + f], 0);
  return bias.reduce(
    (total, own, unit) => total + output[unit] * Math.max(0, own + times(hidden, unit)),
    times(linear, 0),
  );
};

test('two networks added score as the two do apart, read naively', () => {
  const floats = (length) => fc.float32Array({ minLength: length, maxLength: length, min: -2, max: 2, noNaN: true });
  const network = (width) =>
    fc.record({ linear: floats(width), hidden: floats(4 * width), bias: floats(4), output: floats(4) });
  fc.assert(
    fc.property(network(3), network(5), floats(5), (first, second, row) => {
      expect(scoreRow(addNetworks(first, 0.6, second), row)).toBeCloseTo(
        0.6 * naiveScore(first, row.slice(0, 3)) + naiveScore(second, row),
        4,
      );
    }),
  );
});
