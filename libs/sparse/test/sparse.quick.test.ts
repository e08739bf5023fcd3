import { byRank, idsOf } from '@tandem/contracts';
import { detectLanguage, forEachToken, InvertedIndex, locate, Scorer } from '@tandem/sparse';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const FIELDS = ['title', 'text'];
const weighting = {
  k1: 1.2,
  fields: [
    { name: 'title', weight: 3, b: 0.5 },
    { name: 'text', weight: 1, b: 0.75 },
  ],
};

async function indexOf(documents, language = 'en') {
  const index = await InvertedIndex.open(FIELDS, language);
  for (const document of documents) index.set(document);
  return index;
}

const hits = (scorer, query, typos = false) => scorer.topK(scorer.terms(query, { typos }), 100);
const texts = (...all) => all.map((text, i) => ({ id: `d${i}`, fields: { text } }));
const found = async (query, documents, language?, typos?) =>
  idsOf(hits(new Scorer(await indexOf(documents, language), weighting), query, typos));

test('BM25F gives its worked value, and its explanation adds up to it', async () => {
  const words = (count, word = 'pad') => `${word} `.repeat(count);
  const documents = Array.from({ length: 1000 }, (_, i) => {
    const [title, text] = i === 0 ? [4, 150] : i === 1 ? [12, 50] : [8, 100];
    const [inTitle, inText] = i === 0 ? [1, 2] : [0, Number(i < 50)];
    return {
      id: `d${i}`,
      fields: {
        title: words(inTitle, 'vent') + words(title - inTitle),
        text: words(inText, 'vent') + words(text - inText),
      },
    };
  });
  const scorer = new Scorer(await indexOf(documents), weighting);
  expect(hits(scorer, 'vents')[0]).toEqual({ id: 'd0', score: expect.closeTo(2.448182, 5) });
  const [[{ fields, score }]] = scorer.explain(scorer.terms('vents', { typos: false }), ['d0']);
  expect([score, fields.title / score]).toEqual([expect.closeTo(2.448182, 5), expect.closeTo(4 / 5.454545, 5)]);
});

const word = fc.constantFrom('vent', 'valve', 'pump', 'probe', 'lamp', 'constructor');
const sentence = fc.array(word, { maxLength: 6 }).map((words) => words.join(' '));

test('with the fields concatenated, scores are those of BM25 written out', async () => {
  await fc.assert(
    fc.property(fc.array(fc.tuple(sentence, sentence), { minLength: 1 }), word, async (pairs, query) => {
      const documents = pairs.map(([title, text], i) => ({ id: `d${i}`, fields: { title, text } }));
      const bags = pairs.map((pair) => pair.join(' ').split(' ').filter(Boolean));
      const df = bags.filter((bag) => bag.includes(query)).length;
      const expected = bags.map((bag) => {
        const tf = bag.filter((each) => each === query).length;
        return (
          tf &&
          (Math.log(1 + (bags.length - df + 0.5) / (df + 0.5)) * tf) /
            (tf + 1.2 * (0.25 + (0.75 * bag.length * bags.length) / bags.flat().length))
        );
      });
      const scorer = new Scorer(await indexOf(documents), {
        k1: 1.2,
        concatenate: true,
        fields: FIELDS.map((name) => ({ name, weight: 1, b: 0.75 })),
      });
      const actual = scorer.scores(scorer.terms(query, { typos: false }), idsOf(documents));
      expect(actual.map(({ score }) => score)).toEqual(expected.map((score) => expect.closeTo(score, 5)));
    }),
  );
});

test('the best of thousands of documents, many of them tied, are those of scoring each one', async () => {
  const documents = texts(...(await fc.sample(sentence, 6000)));
  const scorer = new Scorer(await indexOf(documents), weighting);
  await fc.assert(
    fc.property(sentence, fc.integer({ min: 1, max: 300 }), (query, k) => {
      const terms = scorer.terms(query, { typos: false });
      const all = scorer.scores(terms, idsOf(documents)).filter(({ score }) => score > 0);
      expect(scorer.topK(terms, k)).toEqual(all.sort(byRank).slice(0, k));
      expect(scorer.matches(terms).length).toBe(all.length);
    }),
    { numRuns: 30 },
  );
});

test('words are cut as a pattern would cut them', async () => {
  const pattern = /[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}\u00ad]|(?<=\d)[.,](?=\d))*/gu;
  const character = fc.constantFrom(...'aé7.,- \u0301\u00ad𝒜🌱ж५', '\ud835');
  await fc.assert(
    fc.property(fc.string({ unit: character, maxLength: 30, size: 'max' }), (text) => {
      const words = [];
      forEachToken(text, (kind, start, end) => kind === 'word' && words.push(text.slice(start, end)));
      expect(words).toEqual([...(text.match(pattern) ?? [])]);
    }),
    { numRuns: 1000 },
  );
});

test('any sequence of edits, saves and loads scores exactly as a fresh build', async () => {
  const id = fc.constantFrom('a', 'b', 'c', 'constructor', '__proto__');
  const document = fc.record({
    id,
    fields: fc.record({ title: sentence, text: sentence }),
    language: fc.constantFrom(undefined, 'de'),
  });
  const edit = fc.oneof({ arbitrary: document, weight: 60 }, { arbitrary: id, weight: 40 }, fc.constant(null));
  await fc.assert(
    fc.property(fc.array(edit, { maxLength: 400, size: 'max' }), async (edits) => {
      let index = await indexOf([]);
      let scorer = new Scorer(index, weighting);
      const model = new Map();
      for (const [i, each] of edits.entries()) {
        if (each === null)
          scorer = new Scorer((index = await InvertedIndex.open(FIELDS, 'en', index.save())), weighting);
        else if (typeof each === 'string') [index, model].forEach((store) => store.delete(each));
        else index.set(model.set(each.id, each).get(each.id));
        if (i % 7 && i < edits.length - 1) continue;
        const rebuilt = await indexOf([...model.values()].reverse());
        const fresh = new Scorer(rebuilt, weighting);
        expect(hits(scorer, 'vent pump valev constructor', true)).toEqual(
          hits(fresh, 'vent pump valev constructor', true),
        );
        const located = (own, by) =>
          locate(own, by.terms('vent pump constructor', { typos: false }), ['a', 'b', 'c']).documents;
        expect(located(index, scorer)).toEqual(located(rebuilt, fresh));
      }
    }),
    { numRuns: 40 },
  );
});

describe.each(['und', 'en'])('under the language %s, a search finds', (language) => {
  test.each([
    ['Thai', 'หลังคา', 'เรือนกระจกมีหลังคาเปิดได้'],
    ['Chinese', '温室', '这个温室的屋顶可以打开'],
    ['one Chinese character', '顶', '这个温室的屋顶可以打开'],
    ['half-width Japanese', 'ガラス', '屋根のｶﾞﾗｽが割れた'],
    ['Korean with a particle', '온실', '온실에서 토마토를 기른다'.normalize('NFD')],
    ['Hindi with vowel signs', 'पानी', 'पौधों को पानी दो'],
    ['Turkish dotted I', 'istanbul', "İSTANBUL'da sera"],
    ['Turkish dotless I', 'ISPARTA', 'ısparta gülü'],
    ['decomposed accents', 'café', 'le cafe\u0301 du jardin'],
    ['missing accents', 'creme brulee', 'Crème Brûlée'],
    ['Arabic with vowel marks', 'كتاب', 'هذا كِتَاب جديد'],
    ['a soft hyphen', 'greenhouse', 'green\u00adhouse'],
  ])('%s', async (_, query, text) => {
    expect(await found(query, texts(text, 'पिनी other words 其他'), language)).toEqual(['d0']);
  });
});

test.each([
  ['ERR-4012', ['ERR-4021 and 4012 ERR', 'the long story of fault ERR-4012 in the pump', 'err 4012']],
  ['3.2.1(b)', ['b 3.2.1(a)', 'rule 3.2.1(b)(ii) applies to every firm', '3.2.10(b)']],
])('the exact code %s ranks first', async (query, all) => {
  expect((await found(query, texts(...all)))[0]).toBe('d1');
});

test("a query is matched under each document's own analysis", async () => {
  const documents = [
    { id: 'de', language: 'de', fields: { text: 'Die Häuser' } },
    { id: 'en', language: 'en', fields: { text: 'running houses' } },
    { id: 'detected', fields: { text: 'Мы долго гуляли по старым улицам этого красивого города' } },
  ];
  expect(await Promise.all(['Haus', 'runs', 'улица'].map((query) => found(query, documents, 'und')))).toEqual([
    ['de'],
    ['en'],
    ['detected'],
  ]);
});

test('stop words count only in a query of nothing else', async () => {
  const documents = texts('the who', 'the vent');
  expect([await found('the vent', documents), (await found('The Who', documents))[0]]).toEqual([['d1'], 'd0']);
});

test('a typo finds the nearest word, but a known word, a short word or a number is left alone', async () => {
  const documents = texts('irrigation is running', 'value', 'valve', 'say 40120');
  const results = await Promise.all(
    ['irigation', 'runnign', 'valve', 'stay', '40121'].map((query) => found(query, documents, 'en', true)),
  );
  expect(results).toEqual([['d0'], ['d0'], ['d2'], [], []]);
  expect(await found('irigation', documents, 'en', false)).toEqual([]);
});

test('a corpus is given a language only when one leads', async () => {
  const english = Array(20).fill('The valve opens every morning and waters all of the beds in the house.');
  const german = Array(20).fill('Das Ventil öffnet sich jeden Morgen und bewässert alle Beete im Haus.');
  expect(await Promise.all([english, german, [...english, ...german], []].map(detectLanguage))).toEqual([
    'en',
    'de',
    'und',
    'und',
  ]);
});

test('tables of foreign names do not make an English corpus mixed', async () => {
  const prose = 'The valve opens in the morning, and it waters all of the beds that are in the house. '.repeat(4);
  const names = ['Juan Carlos Hernández | Guadalajara | 1998 ; ', 'Giovanni Bianchi | Reggio Emilia | 2003 ; '].map(
    (row) => row.repeat(8),
  );
  expect(await detectLanguage([...Array(10).fill(prose), ...names, ...names])).toBe('en');
});
