import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as dense from '@tandem/dense';
import { dot } from '@tandem/lists';
import { checkpointIn, tinyModel } from '@tandem/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import reference from './fixtures/sentence-transformers.json';

test('fp32 vectors of a tiny model match sentence-transformers', async () => {
  const { texts, tiny, vectors } = reference;
  const encoder = new dense.Encoder(await checkpointIn(await tinyModel(tiny)), { precision: 'fp32', maxChunks: 1 });
  onTestFinished(() => encoder.close());
  const actual = [
    ...(await encoder.embedQueries(texts.slice(0, 2))),
    ...(await encoder.embedDocuments(texts)).map(([{ vector }]) => vector),
  ];
  for (const [i, vector] of [...vectors.tiny.queries, ...vectors.tiny.documents].entries())
    expect(dot(actual[i], vector, 0)).toBeGreaterThan(0.99999);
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
