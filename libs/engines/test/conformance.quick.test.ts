// Every engine must give what a fresh index and a pass over the documents give. `npm run test:opensearch` adds OpenSearch.
import { hash, randomUUID } from 'node:crypto';
import { seededRandom } from '@tandem/compute';
import { byRank, embeddedTexts, idsOf, withFields } from '@tandem/contracts';
import { encodeSegment, segmentOf } from '@tandem/dense';
import { openEngine } from '@tandem/engines';
import { dot, mean } from '@tandem/lists';
import { compileFilter, valuesOf } from '@tandem/search';
import { InvertedIndex, locate, Scorer } from '@tandem/sparse';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';

const { TANDEM_TEST_OPENSEARCH } = process.env;
const ENGINES = [['memory', undefined], ...(TANDEM_TEST_OPENSEARCH ? [['OpenSearch', TANDEM_TEST_OPENSEARCH]] : [])];
const FIELDS = ['title', 'text'];
const lexical = {
  language: 'en',
  k1: 1.2,
  fields: [
    { name: 'title', weight: 2.5, b: 0.4 },
    { name: 'text', weight: 0.5, b: 0.75 },
  ],
};
const encoder = { fingerprint: 'f'.repeat(64), fieldVectors: true };
const WORDS = [
  'valve',
  'valves',
  'irrigation',
  'pump',
  'the',
  'Häuser',
  '温室',
  'ERR-4012',
  '"*:\\',
  'x'.repeat(300),
  'lamp',
];
const QUERIES = ['valve pump', 'irigation lamp', 'the', 'Haus 温室', 'ERR-4012', 'x'.repeat(300), '"*:\\ OR', ''];
const FILTERS = [
  { field: 'price', gt: -2, lte: 9.5 },
  { field: 'price', gte: '2' },
  { field: 'Price', in: [10, '9,5', true], lt: 11 },
  { field: 'tags', gt: 'a', lt: 'c' },
  { field: 'a.b*', eq: true },
  { field: 'title', eq: 'pump' },
  { not: { field: 'language', eq: 'de' } },
  { or: [{ field: 'id', eq: 'd1' }, { and: [{ field: 'tags', eq: 'c' }, { not: { field: 'nothing', lt: 1 } }] }] },
  { or: [] },
  { and: [] },
];

const keyOf = (text) => text && hash('md5', text);
const unit = (values) => Float32Array.from(values, (value) => value / Math.hypot(...values));
const chunksOf = (key) => {
  const random = seededRandom(parseInt(key.slice(0, 6), 16));
  const chunk = (_, i) => ({ start: i, end: i + 1, vector: unit(Array.from({ length: 8 }, () => random() - 0.5)) });
  return Array.from({ length: 1 + Math.floor(3 * random()) }, chunk);
};
const near = (hits) => hits.map(({ id, score }) => ({ id, score: expect.closeTo(score, 5) }));

/** The database's side of an index, under seeded edits. Every index gets the same ones. */
class Source {
  seq = 0;
  changes = new Map();
  embedded = new Set();
  segments = [];
  files = new Map();
  artifacts = {
    get: async (key) => this.files.get(key),
    put: async (bytes) => (this.files.set(`${this.files.size}`, bytes), `${this.files.size - 1}`),
  };
  random = seededRandom(4);
  savedIndex = async () => this.saved;
  saveIndex = async (saved) => void (this.saved = saved);
  purgedSeq = async () => 0;
  vectorsAfter = async (_, number) => ({
    generation: 0,
    graph: null,
    segments: this.segments.slice(number),
    numbers: this.segments.map((_, i) => i + 1).slice(number),
  });

  constructor(id = 1, fields = FIELDS) {
    Object.assign(this, { id, fields });
  }

  async *changesAfter(seq) {
    yield [...this.changes.values()].filter((change) => change.seq > seq);
  }

  get documents() {
    return [...this.changes.values()].flatMap(({ body }) => JSON.parse(body) ?? []);
  }

  edit(count) {
    const pick = (items) => items[Math.floor(this.random() * items.length)];
    const text = (most) => Array.from({ length: Math.floor(this.random() * most) }, () => pick(WORDS)).join(' ');
    this.seq++;
    for (let i = 0; i < count; i++) {
      const id = pick(['é'.repeat(512), '__proto__', ...Array.from({ length: 38 }, (_, n) => `d${n}`)]);
      const attributes = pick([
        {},
        {
          price: pick([-2, -0.5, 0, 10, '9,5', '10', 'n/a']),
          tags: pick([['a', 'c'], ['b'], ['__proto__'], []]),
          'a.b*': pick([true, 'TRUE', 0]),
        },
      ]);
      const document = {
        id,
        fields: { title: text(3), text: text(12) },
        attributes,
        ...pick([{}, {}, { language: 'de' }]),
      };
      const textKeys = embeddedTexts(withFields(document, this.fields), this.fields).map(keyOf);
      this.changes.set(id, {
        id,
        seq: this.seq,
        textKeys,
        body: this.random() < 0.2 ? null : JSON.stringify(document),
      });
    }
  }

  async embed() {
    const keys = [...new Set([...this.changes.values()].flatMap(({ textKeys }) => textKeys))].filter(
      (key) => key && !this.embedded.has(key),
    );
    for (const key of keys) this.embedded.add(key);
    this.segments.push(await this.artifacts.put(encodeSegment(segmentOf(keys, keys.map(chunksOf)))));
  }
}

describe.each(ENGINES)('in %s', async (_, openSearchUrl) => {
  const [source, engine] = [new Source(), await openEngine({ openSearchUrl }, randomUUID())];
  afterAll(() => engine.collect(async () => []).finally(() => engine.close()));
  const follow = async () => {
    const replica = await engine.open(source, lexical, source.seq);
    return { replica, dense: (await replica.followVectors(encoder, 8)).index };
  };
  // Two replicas catch up at once, and now and then one falls behind. The last edits are not embedded.
  const followers = [await follow(), await follow()];
  for (let round = 0; round < 7; round++) {
    source.edit(round < 6 ? 25 : 4);
    if (round % 2) await source.embed();
    // One has filtered before, so it must keep up what it made for that.
    for (const filter of round === 2 ? FILTERS : [])
      await followers[0].replica.lexical.topK(['pump'], 1, { weighting: lexical, typos: true, filter });
    await Promise.all(followers.slice(round % 3 === 1 ? 1 : 0).map(({ replica }) => replica.catchUp(source.seq)));
  }
  followers.push(await follow());
  const { documents } = source;
  const ids = [...idsOf(documents), 'absent'];
  const fresh = await InvertedIndex.open(FIELDS, 'en');
  for (const document of documents) fresh.set(document);
  const options = { weighting: lexical, typos: true };
  const passing = (filter) => documents.filter(filter ? compileFilter(filter) : () => true);

  describe.each([
    ['a replica', 0],
    ['its twin', 1],
    ['one opened later', 2],
  ])('%s', (_, which) => {
    const { replica, dense } = followers[which];

    test('has the documents that are left', async () => {
      expect([(await replica.ids()).sort(), replica.size, replica.fieldsInUse]).toEqual([
        idsOf(documents).sort(),
        documents.length,
        FIELDS,
      ]);
      expect(await replica.documents(ids)).toEqual([...documents, undefined]);
      expect([...(await replica.entries(ids)).values()].map(({ language }) => language)).toEqual(
        documents.map(({ language = 'en' }) => language),
      );
    });

    test('ranks, corrects, explains and locates words as a fresh index does', async () => {
      for (const weighting of [
        lexical,
        { ...lexical, fields: [{ ...lexical.fields[0], weight: 0 }, lexical.fields[1]] },
      ]) {
        const [scorer, asked] = [new Scorer(fresh, weighting), { weighting, typos: true }];
        const lists = await replica.lexical.topK(QUERIES, 15, asked);
        for (const [i, query] of QUERIES.entries()) {
          const terms = scorer.terms(query, asked);
          expect(lists[i], query).toEqual(near(scorer.topK(terms, 15)));
          expect(await replica.lexical.scores([query], [ids], asked)).toEqual([near(scorer.scores(terms, ids))]);
          const fieldsOf = (all) =>
            all.map((parts) => Object.fromEntries(parts.map(({ term, fields }) => [term, fields])));
          expect(fieldsOf(await replica.lexical.explain(query, ids, asked))).toEqual(
            fieldsOf(scorer.explain(terms, ids)),
          );
          expect((await replica.lexical.matches(query, ids, asked)).documents).toEqual(
            locate(fresh, terms, ids).documents,
          );
        }
      }
      expect(await replica.lexical.corrections('irigation', options)).toContainEqual({
        word: 'irigation',
        term: 'irrig',
      });
    });

    test('filters and counts as a pass over the documents does', async () => {
      const scorer = new Scorer(fresh, lexical);
      const matching = new Set(scorer.matches(scorer.terms('valve pump', options)));
      for (const filter of FILTERS) {
        const expected = passing(filter).filter(({ id }) => matching.has(id));
        const [hits] = await replica.lexical.topK(['valve pump'], 100, { ...options, filter });
        expect(idsOf(hits).sort(), JSON.stringify(filter)).toEqual(idsOf(expected).sort());
        const fields = ['tags', 'Price', 'constructor'];
        const facets = fields.map((field) => {
          const all = expected.flatMap((document) => valuesOf(document, field).map(String));
          const top = [...new Set(all)]
            .map((id) => ({ id, score: all.filter((value) => value === id).length }))
            .sort(byRank)
            .slice(0, 2);
          const other = all.filter((value) => !idsOf(top).includes(value)).length;
          const missing = expected.filter((document) => valuesOf(document, field).length === 0).length;
          return { field, values: top.map(({ id, score }) => ({ value: id, count: score })), other, missing };
        });
        expect(await replica.lexical.facets('valve pump', fields, 2, { ...options, filter })).toEqual({
          matched: expected.length,
          facets,
        });
      }
    });

    test.each(['concat', 'max', 'linear'])('ranks by %s of the vectors that have come', async (aggregation) => {
      const [{ vector }] = chunksOf('abcdef');
      for (const filter of [undefined, ...FILTERS]) {
        const expected = passing(filter).flatMap(({ id }) => {
          const { textKeys } = source.changes.get(id);
          const keys = (aggregation === 'concat' ? textKeys.slice(0, 1) : textKeys.slice(1)).filter((key) =>
            source.embedded.has(key),
          );
          const cosines = keys.map((key) => Math.max(...chunksOf(key).map((chunk) => dot(vector, chunk.vector, 0))));
          return keys.length ? { id, score: aggregation === 'linear' ? mean(cosines) : Math.max(...cosines) } : [];
        });
        const asked = { aggregation, searched: [true, true], filter };
        if (!filter) expect(await dense.scores([vector], [ids], asked)).toEqual([near(expected)]);
        expect(await dense.topK([vector], 20, asked)).toEqual([near(expected.sort(byRank).slice(0, 20))]);
      }
    });
  });
});

test.each(ENGINES)('in %s, two indexes follow one collection, and one outlives the other', async (_, openSearchUrl) => {
  const engine = await openEngine({ openSearchUrl }, randomUUID());
  onTestFinished(() => engine.collect(async () => []).finally(() => engine.close()));
  const open = async (id, fields, language) => {
    const source = new Source(id, fields);
    const weighting = { language, k1: 1.2, fields: fields.map((name) => ({ name, weight: 1, b: 0.75 })) };
    const replica = await engine.open(source, weighting, 0);
    return { source, weighting, replica, dense: (await replica.followVectors(encoder, 8)).index };
  };
  const editAndCheck = async ({ source, weighting, replica, dense }) => {
    source.edit(25);
    await source.embed();
    await replica.catchUp(source.seq);
    const documents = source.documents.map((document) => withFields(document, source.fields));
    expect(await replica.documents(idsOf(documents))).toEqual(documents);

    const fresh = await InvertedIndex.open(source.fields, weighting.language);
    for (const document of documents) fresh.set(document);
    const [scorer, options] = [new Scorer(fresh, weighting), { weighting, typos: false }];
    const [hits] = await replica.lexical.topK(['valves b c'], 50, options);
    expect(hits).toEqual(near(scorer.topK(scorer.terms('valves b c', options), 50)));
    expect(hits).not.toEqual([]);

    // A filter finds the same documents, whether its values are searched or not.
    const [{ vector }] = chunksOf('abcdef');
    for (const filter of FILTERS) {
      const expected = source.documents.filter(compileFilter(filter)).flatMap(({ id }) => {
        const [key] = source.changes.get(id).textKeys;
        return key ? { id, score: Math.max(...chunksOf(key).map((chunk) => dot(vector, chunk.vector, 0))) } : [];
      });
      const asked = { aggregation: 'concat', searched: source.fields.map(() => true), filter };
      expect(await dense.topK([vector], 50, asked)).toEqual([near(expected.sort(byRank))]);
    }
  };
  const [first, second] = [await open(1, FIELDS, 'en'), await open(2, ['tags', 'text', 'price'], 'de')];
  for (const index of [first, second, first, second]) await editAndCheck(index);
  await engine.collect(async () => [{ id: 2, encoders: [encoder.fingerprint] }]);
  expect((await second.replica.ids()).sort()).toEqual(idsOf(second.source.documents).sort());
  await editAndCheck(second);
});
