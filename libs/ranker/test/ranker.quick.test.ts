import { binaryFormat } from '@tandem/binary';
import { queryKey } from '@tandem/contracts';
import {
  addNetworks,
  decodeRanker,
  encodeRanker,
  FeatureSet,
  JudgmentMemory,
  MEMORY_TERMS,
  rankerScores,
  scoreRow,
  standings,
  wordMatches,
  WordRecall,
} from '@tandem/ranker';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

const specOf = (...names) => ({ lexical: { fields: names.map((name) => ({ name })) }, encoder: null });
const FEATURES = new FeatureSet(specOf('text'));
const wordsOf = (terms) => [...terms].map((term) => ({ term, weight: 1 }));

test('pairs, coverage and the best clause equal a naive reading of the text', async () => {
  const text = fc.array(fc.integer({ min: -3, max: 4 }), { maxLength: 40, size: 'max' });
  await fc.assert(
    fc.property(text, (tokens) => {
      const places = [...tokens.keys()].filter((place) => tokens[place] >= 0);
      const field = { length: tokens.length, places, words: places.map((place) => tokens[place]) };
      const [match] = wordMatches(
        { words: wordsOf('abcde'), sequence: [0, 1, 2, -1, 3, 4], documents: [[field]] },
        Array(5).fill(0.5),
      );
      const [bm25] = standings('lexical', { top: [], union: [] }, ['only']);
      const [row] = FEATURES.rows([{ match, bm25 }]);
      const feature = (name) => row[FEATURES.names.indexOf(name)];
      const share = (some) => new Set(some.filter((token) => token >= 0)).size / 5;
      const pairs = tokens.filter((token, i) => [1, 2, 4].includes(token) && tokens[i - 1] === token - 1);
      expect(row).toHaveLength(FEATURES.names.length);
      expect(row.every(Number.isFinite)).toBe(true);
      expect([feature('coverage'), feature('pairs'), feature('best clause')]).toEqual(
        [share(tokens), share(pairs), Math.max(0, ...tokens.map((_, i) => share(tokens.slice(i, i + 12))))].map(
          (value) => expect.closeTo(value, 6),
        ),
      );
    }),
  );
});

const remembering = (text, grades, vector = new Float32Array()) => ({
  key: queryKey(text),
  terms: text.split(' '),
  vector,
  grades,
});
const floats = (length) => fc.float32Array({ minLength: length, maxLength: length, min: -2, max: 2, noNaN: true });
const network = (width) =>
  fc.record({ linear: floats(width), hidden: floats(4 * width), bias: floats(4), output: floats(4) });
const judgedQueries = fc.uniqueArray(
  fc
    .tuple(
      fc.uniqueArray(fc.constantFrom(...'abcdef'), { minLength: 1 }),
      fc.uniqueArray(fc.tuple(fc.constantFrom(...'xyz'), fc.nat(2)), { selector: ([id]) => id }),
      fc.integer({ min: 0, max: 15 }),
    )
    .map(([words, grades, angle]) =>
      remembering(words.join(' '), grades, Float32Array.of(Math.cos(angle), Math.sin(angle))),
    ),
  { minLength: 1, selector: ({ key }) => key },
);
const START = MEMORY_TERMS.map(({ start }) => start);

test('what the memory says of a query that is left out does not depend on its grades, before or after it is stored', async () => {
  await fc.assert(
    fc.property(judgedQueries, ([own, ...others]) => {
      const says = (memory) => {
        const recollection = memory.recall(own, ['x'], { leaveOut: true });
        return [recollection.nominees(new Set('x')), ...[...'xyz'].map((id) => recollection.evidence(id, own.vector))];
      };
      const stored = JudgmentMemory.decode(new JudgmentMemory([own, ...others]).encode());
      expect(says(stored)).toEqual(says(new JudgmentMemory([{ ...own, grades: [] }, ...others])));
    }),
  );
});

test('the memory moves no document that nobody judged, nor one that only unlike queries judged', async () => {
  const unlike = ['p', 'q', 'r'].map((word) => remembering(word, [['popular', 1]]));
  await fc.assert(
    fc.property(
      judgedQueries,
      network(3),
      fc.array(floats(3), { minLength: 3, maxLength: 3 }),
      (all, network, rows) => {
        const recollection = new JudgmentMemory([...all, ...unlike]).recall(all[0], ['x', 'new', 'popular']);
        const evidence = ['x', 'new', 'popular'].map((id) => recollection.evidence(id));
        const scores = (known) => rankerScores({ network, memoryWeights: START }, rows, known).slice(1);
        expect(scores(evidence)).toEqual(scores([]).map((score) => expect.closeTo(score, 9)));
      },
    ),
  );
});

test('the memory knows a query again however it is typed, and tells C++ from C#', () => {
  const asked = (text) => ({ key: queryKey(text), terms: ['c', 'tutorial'] });
  const memory = new JudgmentMemory([
    {
      ...remembering('', [
        ['x', 2],
        ['y', 0],
      ]),
      ...asked('C++ tutorial'),
    },
  ]);
  const own = (text, options) => [...'xy'].map((id) => memory.recall(asked(text), [], options).evidence(id).ownGrade);
  expect([own(' c++  Tutorial?'), own('C# tutorial'), own('C++ tutorial', { leaveOut: true })]).toEqual([
    [1, -1],
    [0, 0],
    [0, 0],
  ]);
});

test('stored weights go by name, so features may be added anywhere, but not taken away', async () => {
  const [narrow, wide] = [specOf('text'), specOf('title', 'text')];
  const { names } = new FeatureSet(wide);
  const stored = (weights) =>
    encodeRanker({
      features: FEATURES,
      alpha: 0.5,
      wordRecall: WordRecall.of([]),
      network: weights,
      memoryWeights: START,
    });
  await fc.assert(
    fc.property(network(FEATURES.names.length), floats(names.length), (weights, row) => {
      const own = Float32Array.from(FEATURES.names, (name) => row[names.indexOf(name)]);
      expect(scoreRow(decodeRanker(stored(weights), wide).network, row)).toBeCloseTo(scoreRow(weights, own), 6);
    }),
  );

  const bytes = stored((await fc.sample(network(FEATURES.names.length), 1))[0]);
  expect(() => decodeRanker(bytes, specOf('title'))).toThrow('reads "text: coverage"');
  const format = binaryFormat('ranker', 2);
  const withWeights = (memoryWeights) =>
    decodeRanker(format.encode({ ...format.decode(bytes), memoryWeights }), narrow);
  expect(withWeights({ [MEMORY_TERMS[1].name]: 7 }).memoryWeights).toEqual(START.map((_, t) => (t === 1 ? 7 : 0)));
  expect(() => withWeights({ 'memory: unheard of': 1 })).toThrow('reads "memory: unheard of"');
});

test("no field's name gives two features one name", () => {
  const { names } = new FeatureSet({ ...specOf('score', 'dense', 'bm25', 'length'), encoder: { fieldVectors: true } });
  expect(new Set(names).size).toBe(names.length);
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

test('two networks added score as the two do apart, read naively', async () => {
  await fc.assert(
    fc.property(network(3), network(5), floats(5), (first, second, row) => {
      expect(scoreRow(addNetworks(first, 0.6, second), row)).toBeCloseTo(
        0.6 * naiveScore(first, row.slice(0, 3)) + naiveScore(second, row),
        4,
      );
    }),
  );
});
