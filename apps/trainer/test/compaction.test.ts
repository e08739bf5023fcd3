// Seeded edits, embedding, compaction, crashes and restarts against a plain map. `npm run test:opensearch` adds OpenSearch.
import { randomUUID } from 'node:crypto';
import { readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { seededRandom } from '@tandem/compute';
import { byRank, idsOf } from '@tandem/contracts';
import { encodeSegment, segmentOf } from '@tandem/dense';
import { openEngine } from '@tandem/engines';
import { dot } from '@tandem/lists';
import { InvertedIndex, Scorer } from '@tandem/sparse';
import { backUp, openPrivateDatabase, openStore, sourceOf, textKey } from '@tandem/store';
import { folderWith } from '@tandem/testing';
import pg from 'pg';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { compactVectors, mendVectors } from '../src/compaction';
import { graphOver } from '../src/neighbour-graph';

const { TANDEM_TEST_OPENSEARCH } = process.env;
const ENGINES = [['memory', undefined], ...(TANDEM_TEST_OPENSEARCH ? [['OpenSearch', TANDEM_TEST_OPENSEARCH]] : [])];

const database = await openPrivateDatabase(folderWith());
const services = { databaseUrl: database.url, artifacts: folderWith() };
const store = await openStore(services);
const sql = new pg.Pool({ connectionString: database.url });
await sql.query('ALTER SYSTEM SET synchronous_commit = off');
await sql.query('SELECT pg_reload_conf()');
afterAll(async () => {
  await Promise.all([store.close(), sql.end()]);
  await database.close();
});

const WIDTH = 8;
const lexical = { language: 'en', analysis: 1, k1: 1.2, fields: [{ name: 'text', weight: 1, b: 0.75 }] };
const encoder = {
  name: 'seeded',
  fingerprint: 'f'.repeat(64),
  files: {},
  precision: 'fp32',
  maxChunks: 3,
  fieldVectors: false,
};
const spec = {
  version: 2,
  lexical,
  encoder,
  method: 'static',
  methods: {},
  aggregation: 'concat',
};

function chunksOf(key) {
  const random = seededRandom(Buffer.from(key, 'base64url').readUInt16LE());
  return Array.from({ length: 1 + Math.floor(3 * random()) }, (_, start) => {
    const values = Array.from({ length: WIDTH }, () => random() - 0.5);
    return { start, end: start + 1, vector: Float32Array.from(values, (value) => value / Math.hypot(...values)) };
  });
}

/** A collection, and the plain map of its texts that everything is compared with. */
async function collectionOn(openSearchUrl) {
  const name = `c${randomUUID()}`;
  await store.collections.create(name, spec);
  const { id } = await store.collections.named(name);
  const spaceId = (await store.spaces.want(id, spec, 0)).id;
  const installation = randomUUID();
  const engine = await openEngine({ openSearchUrl }, installation);
  onTestFinished(() => engine.collect(async () => []).finally(() => engine.close()));
  const texts = new Map();
  const seq = async () => (await store.collections.get(id)).seq;
  const contextWith = (report = async () => {}) => ({ store, report, signal: new AbortController().signal });
  return {
    id,
    installation,
    texts,
    seq,
    contextWith,
    space: () => store.spaces.get(spaceId),
    segments: () => store.spaces.segments.list(spaceId),
    async put(entries) {
      await store.documents.write(id, { documents: entries.map(([id, text]) => ({ id, fields: { text } })) });
      for (const [id, text] of entries) texts.set(id, text);
    },
    async delete(deletedIds) {
      await store.documents.write(id, { deletedIds });
      for (const id of deletedIds) texts.delete(id);
    },
    purge: async () => store.documents.tombstones.purge(id, await seq(), texts.size),
    compact: (meanwhile) => compactVectors(contextWith(meanwhile), spaceId),
    /** As a trainer embeds, with whatever else happens between its steps. */
    async embed(meanwhile = async () => {}) {
      const [space, reached] = [await store.spaces.get(spaceId), await seq()];
      const keys = (await store.spaces.missing(space)).map(({ key }) => key);
      await meanwhile();
      if (keys.length) {
        const segment = segmentOf(keys, keys.map(chunksOf));
        await store.spaces.segments.add(spaceId, {
          ...segment,
          artifact: await store.artifacts.put(encodeSegment(segment)),
        });
      }
      await store.spaces.markEmbedded(space, reached);
    },
    async open(changes = {}) {
      const replica = await engine.open({ ...(await sourceOf(store, id, spec)), ...changes }, lexical, await seq());
      return { replica, dense: (await replica.followVectors(encoder, WIDTH)).index };
    },
    async check({ replica, dense }) {
      await replica.catchUp(await seq());
      const near = (hits) => [hits.map(({ id, score }) => ({ id, score: expect.closeTo(score, 5) }))];
      expect([(await replica.ids()).sort(), replica.size]).toEqual([[...texts.keys()].sort(), texts.size]);
      const fresh = await InvertedIndex.open(['text'], 'en');
      for (const [id, text] of texts) fresh.set({ id, fields: { text } });
      const [scorer, options] = [new Scorer(fresh, lexical), { weighting: lexical, typos: false }];
      expect(await replica.lexical.topK(['pump valve'], 100, options)).toEqual(
        near(scorer.topK(scorer.terms('pump valve', options), 100)),
      );
      const [{ vector }] = chunksOf('query');
      const cosines = [...texts].map(([id, text]) => ({
        id,
        score: Math.max(...chunksOf(textKey(text)).map((chunk) => dot(vector, chunk.vector, 0))),
      }));
      expect(await dense.topK([vector], 10, { aggregation: 'concat', searched: [true] })).toEqual(
        near(cosines.sort(byRank).slice(0, 10)),
      );
      const all = await dense.scores([vector], [idsOf(cosines)], { aggregation: 'concat', searched: [true] });
      expect(all).toEqual(near(cosines));
    },
  };
}

const numbered = (count, text) => Array.from({ length: count }, (_, i) => [`d${i}`, `${text} ${i}`]);
const rowsOf = async ({ id }) =>
  Number((await sql.query('SELECT count(*) FROM "Document" WHERE "collectionId" = $1', [id])).rows[0].count);

describe.each(ENGINES)('in %s', (_, openSearchUrl) => {
  test.each([1, 2])('replicas agree with a plain map, and storage follows it, with seed %i', async (seed) => {
    const [collection, random] = [await collectionOn(openSearchUrl), seededRandom(seed)];
    const below = (count) => Math.floor(random() * count);
    const someIds = () => [...new Set(Array.from({ length: 1 + below(12) }, () => `d${below(30)}`))];
    // There are few enough texts that dead ones come back.
    const put = () =>
      collection.put(someIds().map((id) => [id, `${['pump', 'valve', 'pump lamp'][below(3)]} ${below(60)}`]));
    const followers = [await collection.open(), await collection.open(), await collection.open()];
    const savedIndexes = [];
    const oneOf = (steps) => steps[below(steps.length)]();
    const once = (work) => {
      let done;
      return () => (done ??= work());
    };
    const steps = [
      put,
      () => put().then(() => collection.embed()),
      () => put().then(() => collection.embed()),
      () => collection.delete(someIds()),
      collection.purge,
      () => collection.embed(() => collection.compact()),
      () => collection.compact(once(() => oneOf([put, () => put().then(() => collection.embed())]))),
      () => collection.compact(),
      async () => followers[0].replica.catchUp(await collection.seq()),
      async () => savedIndexes.push(await (await sourceOf(store, collection.id, spec)).savedIndex()),
    ];
    for (let round = 0; round < 8; round++) {
      for (let i = 0; i < 15; i++) await oneOf(steps);
      while ((await collection.space()).embeddedSeq < (await collection.seq())) await collection.embed();
      const saved = savedIndexes[below(savedIndexes.length)];
      followers[1] = await collection.open({ savedIndex: async () => saved });
      // The third is cut off until the end.
      for (const follower of followers.slice(0, round < 7 ? 2 : 3)) await collection.check(follower);
    }
    expect((await collection.space()).generation).toBeGreaterThan(1);

    await collection.delete([...collection.texts.keys()]);
    await collection.purge();
    await collection.compact();
    for (const follower of followers) await collection.check(follower);
    const { id, rowCount } = await collection.space();
    const left = [
      await rowsOf(collection),
      rowCount,
      await collection.segments(),
      await store.spaces.embeddedCount(id),
    ];
    expect(left).toEqual([0, 0, [], 0]);
    if (!openSearchUrl) return;
    const indexes = `${openSearchUrl.split(',')[0]}/tandem-${collection.installation}-*`;
    await fetch(`${indexes}/_refresh`);
    // Each of the two keeps its record of progress.
    expect((await (await fetch(`${indexes}/_count`)).json()).count).toBe(2);
  });

  test('a replica that read a document just before it was deleted and purged does not bring it back', async () => {
    const collection = await collectionOn(openSearchUrl);
    await collection.put(numbered(3, 'pump'));
    const other = await collection.open();
    let meanwhile;
    const slow = await collection.open({
      async *changesAfter(seq) {
        for await (const page of (await sourceOf(store, collection.id, spec)).changesAfter(seq)) {
          await meanwhile?.();
          meanwhile = undefined;
          yield page;
        }
      },
    });
    await collection.put([['late', 'valve']]);
    await collection.embed();
    meanwhile = async () => {
      await collection.delete(['late', 'd0']);
      await collection.purge();
      await collection.check(other);
    };
    await slow.replica.catchUp(await collection.seq());
    expect((await slow.replica.ids()).sort()).toEqual(['d1', 'd2']);
    await collection.put([['late', 'valve']]);
    await collection.embed();
    for (const follower of [slow, other]) await collection.check(follower);
  });

  test('small segments merge under a replica and a graph that have only some of them', async () => {
    const collection = await collectionOn(openSearchUrl);
    const addSegments = async (from, to) => {
      for (let i = from; i < to; i++) await collection.put([[`d${i}`, `pump ${i}`]]).then(() => collection.embed());
    };
    const extendGraph = async (saved) => {
      const segments = (await collection.segments()).map(({ artifact }) => artifact);
      const { artifact, rows } = await graphOver(collection.contextWith(), segments, saved);
      await store.spaces.saveGraph(await collection.space(), artifact, rows);
      return store.artifacts.get(artifact);
    };
    await addSegments(0, 5);
    const [follower, graph] = [await collection.open(), await extendGraph()];
    await addSegments(5, 14);
    // As a segment that an earlier Tandem stored.
    await sql.query('UPDATE "VectorSegment" SET rows = NULL WHERE number = 2');
    await collection.compact();
    await addSegments(14, 16);
    await extendGraph(graph);
    expect((await collection.segments()).map(({ number }) => number)).toEqual([14, 15, 16]);
    const { generation, rowCount, graphRows } = await collection.space();
    expect([generation, graphRows]).toEqual([0, rowCount]);
    for (const each of [follower, await collection.open()]) await collection.check(each);
  });
});

/** A collection in which half of the vectors are dead. */
async function halfDead() {
  const collection = await collectionOn();
  for (const text of ['pump', 'valve']) await collection.put(numbered(30, text)).then(() => collection.embed());
  return collection;
}

test('a dead text that comes back while the space is rewritten is embedded again', async () => {
  const collection = await halfDead();
  await collection.compact(() => collection.put([['back', 'pump 3']]).then(() => collection.embed()));
  expect(await collection.space()).toMatchObject({ generation: 1, embeddedSeq: (await collection.seq()) - 1 });
  await collection.embed();
  await collection.check(await collection.open());
});

test('a rewrite that dies changes nothing, a run puts it off, and a few dead vectors are not worth one', async () => {
  const collection = await halfDead();
  const [{ id }, before] = [await collection.space(), await collection.segments()];
  const signal = AbortSignal.abort();
  const dying = { store, signal, report: async () => signal.throwIfAborted() };
  await expect(compactVectors(dying, id)).rejects.toThrow('aborted');
  expect(await collection.segments()).toEqual(before);

  const run = await store.runs.create(collection.id, {});
  expect(await store.spaces.unchecked()).not.toContain(id);
  await store.runs.end(run.id, 'cancelled');
  expect(await store.spaces.unchecked()).toContain(id);
  await collection.compact();
  await collection.delete(['d0', 'd1']);
  await collection.compact();
  await collection.purge();
  expect([(await collection.space()).generation, await rowsOf(collection)]).toEqual([1, 30]);
});

test('vectors whose rows an earlier Tandem did not count go with their documents too', async () => {
  const collection = await collectionOn();
  await collection.put(numbered(9, 'pump')).then(() => collection.embed());
  await sql.query('UPDATE "EmbeddedText" SET rows = DEFAULT WHERE "spaceId" = $1', [(await collection.space()).id]);
  await collection.delete([...collection.texts.keys()]);
  await collection.compact();
  expect(await collection.space()).toMatchObject({ rowCount: 0 });
});

test('a damaged segment is left out, and its texts are embedded again', async () => {
  const collection = await halfDead();
  onTestFinished(() => store.collections.delete(collection.id));
  await collection.put([['odd', 'lamp']]).then(() => collection.embed());
  writeFileSync(`${services.artifacts}/${(await collection.segments())[2].artifact}`, 'rot');
  const follower = await collection.open();
  await mendVectors(collection.contextWith(), (await collection.space()).id);
  await collection.embed();
  await collection.check(follower);
});

test('the files that compaction retires are deleted, but not under a backup that needs them', async () => {
  const collection = await halfDead();
  await collection.put([['own', `lamp ${collection.id}`]]).then(() => collection.embed());
  const { artifact } = (await collection.segments()).at(-1);
  let compacted;
  const compactAndCollect = async () => {
    await collection.compact();
    for (const name of readdirSync(services.artifacts)) utimesSync(`${services.artifacts}/${name}`, 0, 0);
    await store.collectArtifacts();
  };
  const get = (key) => (compacted ??= compactAndCollect()).then(() => store.artifacts.get(key));
  const folder = folderWith();
  await backUp(services, { artifacts: { get } }, folder);
  expect(readdirSync(`${folder}/artifacts`)).toContain(artifact);
  await store.collectArtifacts();
  expect(await store.artifacts.keys()).not.toContain(artifact);
});
