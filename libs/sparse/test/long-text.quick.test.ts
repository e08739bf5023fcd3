import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { idsOf } from '@tandem/contracts';
import { contentTerms, forEachToken, InvertedIndex, Language, occurrences, Scorer } from '@tandem/sparse';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

const weighting = { k1: 1.2, fields: [{ name: 'text', weight: 1, b: 0.75 }] };

async function scorerOf(...texts) {
  const index = await InvertedIndex.open(['text'], 'en');
  texts.forEach((text, i) => index.set({ id: `d${i}`, fields: { text } }));
  return new Scorer(index, weighting);
}

const search = (scorer, query) => scorer.topK(scorer.terms(query, { typos: false }), 10);

function heapMb() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

test('a run of marks is cut short, even if it forms only as the token is folded', async () => {
  for (const marks of ['\u0316\u0301', '\u0316\u200d\u0301', '\u0316\u0640\u0301', '\u0316\uff9e\u0301'])
    expect(Language.of('hi').analyse('word', `क${marks.repeat(100_000)}`).key.length).toBeLessThan(40);
  expect(idsOf(search(await scorerOf(`x${'\u0316\u0301'.repeat(999_999)}`), 'x'))).toEqual(['d0']);
});

test('words as long as a query can be are still told apart', async () => {
  const [a, b] = ['a', 'b'].map((last) => `${'g'.repeat(9999)}${last}`);
  expect(idsOf(search(await scorerOf(a, b, `${b}c`.repeat(3)), b))).toEqual(['d1']);
});

test('neither long words nor the texts that words came from stay in memory', async () => {
  const scorer = await scorerOf('a word');
  const beforeMb = heapMb();
  for (let i = 0; i < 5000; i++) scorer.terms(`W${i}`.padEnd(10_000, 'X'), { typos: true });
  for (let i = 0; i < 50; i++) contentTerms(`averylongwordnumber${i}`.padEnd(1e6), 'en');
  expect(heapMb() - beforeMb).toBeLessThan(20);
});

test('a word that a long query repeats counts each time', async () => {
  const scorer = await scorerOf('red fox', 'red red hen', 'blue fox');
  const long = search(scorer, 'red fox '.repeat(500));
  const expected = search(scorer, 'red fox').map(({ id, score }) => ({ id, score: expect.closeTo(500 * score, 6) }));
  expect(long).toEqual(expected);
  expect(scorer.scores(scorer.terms('red fox '.repeat(500), { typos: false }), idsOf(long))).toEqual(long);
});

test('a long text, read in pieces, has the occurrences that it has whole', async () => {
  const parts = ['fox', 'ERR-12', '東京都', ' ', '。', '-', '😀'];
  const terms = (await scorerOf(parts.join(' '))).terms('fox ERR-12 東京', { typos: false });
  const language = Language.of('en');
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 30 }), async (chosen) => {
      const unit = `${chosen.join('')} `;
      const text = unit.repeat(40_000 / unit.length);
      const whole = [];
      forEachToken(text, (kind, start, end) => {
        const { key } = language.term(kind, text.slice(start, end));
        if (terms.some((term) => term.key === key)) whole.push(`${start}-${end}`);
      });
      expect((await occurrences(text, language, terms)).map(({ start, end }) => `${start}-${end}`).join()).toBe(
        whole.join(),
      );
    }),
    { seed: 1, numRuns: 15 },
  );
});

test('preparing a document changes no result, before it is set or after', async () => {
  const [prepared, plain] = [await scorerOf('red fox'), await scorerOf('red fox')];
  const document = { id: 'long', fields: { text: `${'grey badgers '.repeat(4000)}fox` } };
  const results = (scorer) => scorer.topK(scorer.terms('badgerz red grey fox', { typos: true }), 10);
  await prepared.index.prepare(document);
  expect(results(prepared)).toEqual(results(plain));
  for (const { index } of [prepared, plain]) index.set(document);
  expect(results(prepared)).toEqual(results(plain));
  expect(prepared.index.save()).toEqual(plain.index.save());
});
