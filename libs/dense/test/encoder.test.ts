import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dot } from '@tandem/lists';
import { folderFiles as storedIn, StoredArtifacts } from '@tandem/store';
import { checkpointIn, folderWith, MINI_LM, pretrainedFolder, tinyModel } from '@tandem/testing';
import * as dense from '@tandem/dense';
import { describe, expect, test } from 'vitest';
import reference from './fixtures/sentence-transformers.json';

const { CrossEncoder, Encoder } = dense;
const { texts } = reference;

/** The way a model reaches a release: through the artifacts, gaining its prefixes. */
async function stored(name, folder) {
  const artifacts = new StoredArtifacts(storedIn(folderWith()));
  const files = {};
  for (const path of await dense.listCheckpointFolder(folder))
    files[path] = await artifacts.put(readFileSync(`${folder}/${path}`));
  return dense.loadCheckpoint(dense.storedFiles(artifacts, await dense.withKnownPrefixes(artifacts, name, files)));
}

test.each(Object.entries(reference.vectors))(
  'fp32 vectors of %s match sentence-transformers',
  async (name, expected) => {
    const folder = name === 'tiny' ? await tinyModel(reference.tiny) : await pretrainedFolder(name);
    const encoder = new Encoder(await stored(name, folder), { precision: 'fp32', maxChunks: 1 });
    const actual = [
      ...(await encoder.embedQueries(texts.slice(0, 2))),
      ...(await encoder.embedDocuments(texts)).map(([{ vector }]) => vector),
    ];
    await encoder.close();
    [...expected.queries, ...expected.documents].forEach((vector, i) =>
      expect(dot(actual[i], vector, 0)).toBeGreaterThan(0.99999),
    );
  },
);

test('an int8 vector is near the fp32 one, and does not depend on the texts beside it', async () => {
  const encoder = new Encoder(await checkpointIn(await pretrainedFolder(MINI_LM)), { precision: 'int8', maxChunks: 1 });
  const [[alone], [together]] = [await encoder.embedQueries([texts[0]]), await encoder.embedQueries(texts)];
  await encoder.close();
  expect(together).toEqual(alone);
  expect(dot(alone, reference.vectors[MINI_LM].queries[0], 0)).toBeGreaterThan(0.98);
});

test("the cross-encoder's logits match sentence-transformers", async () => {
  const reranker = new CrossEncoder(
    await checkpointIn(await pretrainedFolder('cross-encoder/ms-marco-MiniLM-L6-v2')),
    'fp32',
  );
  expect(await reranker.scores(reference.rerank.query, texts)).toEqual(
    reference.rerank.logits.map((logit) => expect.closeTo(logit, 3)),
  );
  await reranker.close();
});

test('chunks fit the model, repeat the prefix, overlap, and span exactly their words', async () => {
  const words = Array.from({ length: 100 }, (_, i) => `w${i}`);
  const { tokenizer } = await checkpointIn(
    await tinyModel({ words: [...words, 'doc', '🌱'], prompts: { document: 'doc ' } }),
  );
  const text = `🌱 ${words.join(' ')}`;
  const [chunks, empty] = await tokenizer.documents([text, ' '], 99);
  expect([chunks.length, empty.length, chunks.at(-1).end]).toEqual([4, 0, text.length]);
  for (const [i, { tokens, start, end }] of chunks.entries()) {
    expect(tokens.length).toBeLessThanOrEqual(32);
    expect((await tokenizer.documents([text.slice(start, end)], 1))[0][0].tokens).toEqual(tokens);
    expect(start).toBeLessThan(chunks[i - 1]?.end ?? 1);
  }
});

test('half-precision weights are read as float32', () => {
  const header = Buffer.from(
    JSON.stringify({
      h: { dtype: 'F16', shape: [2], data_offsets: [0, 4] },
      b: { dtype: 'BF16', shape: [1], data_offsets: [4, 6] },
    }),
  );
  const file = Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer),
    header,
    Buffer.from(Uint16Array.of(0xc100, 1, 0x3fc0).buffer),
  ]);
  const { h, b } = dense.readSafetensors(file);
  expect([...h.data, ...b.data]).toEqual([-2.5, 2 ** -24, 1.5]);
});

test('a fingerprint changes with the weights, the precision and the chunking', () => {
  const base = { name: 'm', files: { 'model.safetensors': 'a' }, precision: 'int8', maxChunks: 1, fieldVectors: false };
  const changes = [{}, { files: { 'model.safetensors': 'b' } }, { precision: 'fp32' }, { maxChunks: 2 }];
  expect(new Set(changes.map((change) => dense.encoderSpec({ ...base, ...change }).fingerprint)).size).toBe(4);
});

describe('a model that cannot be run is refused by its cause', () => {
  test.each([
    ['"mpnet" architecture', {}, (folder) => writeFileSync(`${folder}/config.json`, '{"model_type":"mpnet"}')],
    [
      'pools by "max_tokens"',
      {},
      (folder) => writeFileSync(`${folder}/1_Pooling/config.json`, '{"pooling_mode_max_tokens":true}'),
    ],
    ['has no embeddings.LayerNorm.bias', { plant: (weights) => delete weights['embeddings.LayerNorm.bias'] }, () => {}],
    ['tokenizer.json is missing', {}, (folder) => rmSync(`${folder}/tokenizer.json`)],
    [
      'cut short',
      {},
      (folder) =>
        writeFileSync(`${folder}/model.safetensors`, readFileSync(`${folder}/model.safetensors`).subarray(0, -9)),
    ],
    [
      'Dense module',
      {},
      (folder) => writeFileSync(`${folder}/modules.json`, '[{"path":"2_Dense","type":"models.Dense"}]'),
    ],
  ])('%s', async (cause, options, damage) => {
    const folder = await tinyModel({ words: [], ...options });
    damage(folder);
    await expect(checkpointIn(folder)).rejects.toThrow(cause);
  });
});
