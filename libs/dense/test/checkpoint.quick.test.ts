import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as dense from '@tandem/dense';
import { checkpointIn, memoryArtifacts, tinyModel } from '@tandem/testing';
import { expect, test } from 'vitest';

const [PROMPTS, SENTENCE] = ['config_sentence_transformers.json', 'sentence_bert_config.json'];

async function modelWith(file, settings, { normalised = false } = {}) {
  const folder = await tinyModel({ words: [] });
  const change = (path, to) =>
    writeFileSync(`${folder}/${path}`, JSON.stringify(to(JSON.parse(readFileSync(`${folder}/${path}`, 'utf8')))));
  change(file, (old) => ({ ...old, ...settings }));
  if (normalised) change('modules.json', (old) => [...old, { path: '2_Normalize', type: 'models.Normalize' }]);
  return dense.folderFiles(folder);
}

test.each([
  [PROMPTS, 'truncate_dim', 16],
  [PROMPTS, 'similarity_fn_name', 'dot'],
  [PROMPTS, 'similarity_fn_name', 'manhattan'],
  [SENTENCE, 'query_length', 8],
  [SENTENCE, 'document_length', 64],
  [SENTENCE, 'processing_kwargs', { text: { max_length: 8 } }],
])('%s: %s %j is refused by name in a new model, and changes nothing in a stored one', async (file, setting, value) => {
  const read = await modelWith(file, { [setting]: value });
  await expect(dense.refuseUnsupportedSettings(read)).rejects.toThrow(
    `${file} sets ${setting} to ${JSON.stringify(value)}`,
  );
  expect((await dense.loadCheckpoint(read)).config).toEqual(await dense.readConfig(await modelWith(file, {})));
});

test.each([
  [PROMPTS, { truncate_dim: null, similarity_fn_name: null }],
  [PROMPTS, { truncate_dim: 32, similarity_fn_name: 'cosine' }],
  [PROMPTS, { similarity_fn_name: 'dot' }],
  [SENTENCE, { query_length: null, document_length: 32, processing_kwargs: {} }],
])('%s: %j ranks as Tandem does, in a model that normalises', async (file, settings) => {
  await expect(
    dense.refuseUnsupportedSettings(await modelWith(file, settings, { normalised: true })),
  ).resolves.toBeUndefined();
});

test('sharded weights load as the single file does, and tuned weights replace them all', async () => {
  const folder = await tinyModel({ words: [] });
  const { weights } = await checkpointIn(folder);
  const shards = ['model-00001-of-00002.safetensors', 'model-00002-of-00002.safetensors'];
  const shardOf = Object.fromEntries(Object.keys(weights).map((name, i) => [name, shards[i % 2]]));
  for (const shard of shards) {
    const part = Object.entries(weights).filter(([name]) => shardOf[name] === shard);
    writeFileSync(`${folder}/${shard}`, dense.writeSafetensors(Object.fromEntries(part)));
  }
  writeFileSync(`${folder}/model.safetensors.index.json`, JSON.stringify({ weight_map: shardOf }));
  rmSync(`${folder}/model.safetensors`);
  expect((await checkpointIn(folder)).weights).toEqual(weights);

  const files = Object.fromEntries((await dense.listCheckpointFolder(folder)).map((path) => [path, 'key']));
  const tuned = await dense.storeWeights(memoryArtifacts(), { files } as never, weights);
  expect(Object.keys(tuned.files).filter((path) => path.startsWith('model'))).toEqual(['model.safetensors']);

  rmSync(`${folder}/${shards[1]}`);
  await expect(checkpointIn(folder)).rejects.toThrow(`${shards[1]} is missing`);
});
