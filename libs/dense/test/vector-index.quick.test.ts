import { seededRandom } from '@tandem/compute';
import { byRank, idsOf } from '@tandem/contracts';
import { aggregatorFor, decodeSegment, encodeSegment, NeighbourGraph, segmentOf, VectorIndex } from '@tandem/dense';
import { dot, mean } from '@tandem/lists';
import * as fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';

const random = seededRandom(5);
const unit = (values) => {
  const length = Math.hypot(...values);
  return Float32Array.from(values, (value) => value / length);
};
const randomVector = (width) => unit(Array.from({ length: width }, () => random() - 0.5));
const chunksOf = (vectors) => vectors.map((vector) => ({ vector, start: 0, end: 1 }));
const queryOf = (vector, kind = 'concat') => ({ vector, aggregate: aggregatorFor(kind, [true, true], vector) });

test('any sequence of edits scores as a naive search of what is left', async () => {
  const keys = [...'stuvwx'];
  const vectors = new Map(keys.map((key, i) => [key, Array.from({ length: 1 + (i % 3) }, () => randomVector(8))]));
  const key = fc.constantFrom(...keys);
  const edit = fc.oneof(
    fc.record({ id: fc.constantFrom(...'abcde'), slots: fc.option(fc.tuple(key, key, fc.constantFrom('', ...keys))) }),
    key,
  );
  await fc.assert(
    fc.property(
      fc.array(edit, { maxLength: 40, size: 'max' }),
      fc.constantFrom('concat', 'max', 'linear'),
      async (edits, kind) => {
        const [index, documents, embedded, vector] = [new VectorIndex(8), new Map(), new Set(), randomVector(8)];
        for (const each of edits) {
          if (typeof each !== 'string')
            [index, documents].forEach((store) =>
              each.slots ? store.set(each.id, each.slots) : store.delete(each.id),
            );
          else if (embedded.add(each))
            index.addVectors(decodeSegment(encodeSegment(segmentOf([each], [chunksOf(vectors.get(each))]))));
        }
        const expected = [...documents].flatMap(([id, slots]) => {
          const used = (kind === 'concat' ? slots.slice(0, 1) : slots.slice(1)).filter((slot) => embedded.has(slot));
          const cosines = used.map((slot) => Math.max(...vectors.get(slot).map((chunk) => dot(vector, chunk, 0))));
          return used.length ? { id, score: kind === 'linear' ? mean(cosines) : Math.max(...cosines) } : [];
        });
        const [hits] = await index.topK([queryOf(vector, kind)], 3);
        expect(hits).toEqual(
          expected
            .sort(byRank)
            .slice(0, 3)
            .map(({ id, score }) => ({ id, score: expect.closeTo(score, 6) })),
        );
      },
    ),
  );
});

test('attention weighs the fields by the query, and skips an empty or unsearched one', () => {
  const mixer = { bias: Float32Array.of(0, 0, 9), matrix: Float32Array.of(Math.log(3), 0, 0) };
  const index = new VectorIndex(1);
  index.addVectors(
    segmentOf(
      ['a', 'b'],
      [0.8, 0.4].map((cosine) => chunksOf([Float32Array.of(cosine)])),
    ),
  );
  index.set('d', ['', 'a', 'b', '']);
  const score = (query, searched = [true, true, true]) => {
    const aggregate = aggregatorFor('attention', searched, Float32Array.of(query), mixer);
    return index.scores({ vector: Float32Array.of(1), aggregate }, ['d'])[0].score;
  };
  expect([score(1), score(0), score(1, [false, true, true])]).toEqual(
    [0.7, 0.6, 0.4].map((value) => expect.closeTo(value, 6)),
  );
});

test('the int8 scan finds exactly the best hundred, even among vectors that are all alike', async () => {
  const common = randomVector(384);
  const alike = () => unit(randomVector(384).map((value, i) => 0.4 * value + common[i]));
  const [index, ids] = [new VectorIndex(384), Array.from({ length: 1500 }, (_, i) => `${i}`)];
  for (const part of [ids.slice(0, 700), ids.slice(700)]) {
    index.addVectors(
      segmentOf(
        part,
        part.map(() => chunksOf([alike()])),
      ),
    );
    for (const id of part) index.set(id, [id]);
    const queries = Array.from({ length: 10 }, () => queryOf(alike()));
    expect(await index.topK(queries, 100)).toEqual(
      queries.map((query) => index.scores(query, ids).sort(byRank).slice(0, 100)),
    );
  }
});

describe('with an approximate index', () => {
  const centres = Array.from({ length: 40 }, () => randomVector(48));
  const near = (i) => unit(randomVector(48).map((value, at) => value + centres[i % 40][at]));
  const all = Array.from({ length: 6000 }, (_, i) => near(i));
  const [exact, approximate] = [new VectorIndex(48), new VectorIndex(48)];
  const segment = segmentOf(
    [...all.keys()].map(String),
    all.map((vector) => chunksOf([vector])),
  );
  for (const index of [exact, approximate]) {
    index.addVectors(segment);
    for (const id of segment.keys) index.set(id, [id]);
  }
  const graph = NeighbourGraph.open(48);
  graph.append(segment.vectors.subarray(0, 5500 * 48));
  approximate.graph = NeighbourGraph.open(48, graph.save());

  const queries = Array.from({ length: 20 }, (_, i) => queryOf(near(i)));

  test.each([
    ['no filter', undefined],
    ['a loose filter', { has: (id) => id % 3 === 0 }],
  ])('recall@100 is at least 0.98 with %s, newer vectors included', async (_, accepts) => {
    const nearest = vi.spyOn(approximate.graph, 'nearest');
    const [expected, actual] = [await exact.topK(queries, 100, accepts), await approximate.topK(queries, 100, accepts)];
    expect(nearest).toHaveBeenCalled();
    expect(
      mean(expected.map((hits, i) => idsOf(hits).filter((id) => idsOf(actual[i]).includes(id)).length / 100)),
    ).toBeGreaterThanOrEqual(0.98);
  });

  test('a tight filter returns every document that passes it, however distant', async () => {
    const [hits] = await approximate.topK([queries[0]], 100, { has: (id) => id % 1200 === 7 });
    expect(idsOf(hits).sort()).toEqual(['1207', '2407', '3607', '4807', '7']);
  });
});

test('200,000 vectors are searched without a huge argument list', async () => {
  const keys = Array.from({ length: 200_000 }, (_, i) => `${i}`);
  const vectors = new Float32Array(400_000).map((_, i) => (i % 2 ? 0 : i / 400_000));
  const index = new VectorIndex(2);
  index.addVectors({ keys, counts: keys.map(() => 1), spans: Array(400_000).fill(0), vectors });
  for (const key of keys.toReversed()) index.set(key, [key]);
  expect(idsOf((await index.topK([queryOf(Float32Array.of(1, 0))], 2))[0])).toEqual(['199999', '199998']);
});
