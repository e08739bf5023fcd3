import { readFileSync } from 'node:fs';
import { dot } from '@tandem/lists';
import { checkpointIn, memoryArtifacts, MINI_LM, pretrainedFolder } from '@tandem/testing';
import * as dense from '@tandem/dense';
import { expect, test } from 'vitest';
import reference from './fixtures/sentence-transformers.json';

const { CrossEncoder, Encoder } = dense;
const { texts } = reference;

/** The way a model reaches a release: through the artifacts, gaining its prefixes. */
async function stored(name, folder) {
  const artifacts = memoryArtifacts();
  const files = {};
  for (const path of await dense.listCheckpointFolder(folder))
    files[path] = await artifacts.put(readFileSync(`${folder}/${path}`));
  return dense.loadCheckpoint(dense.storedFiles(artifacts, await dense.withKnownPrefixes(artifacts, name, files)));
}

test.each(Object.entries(reference.vectors).filter(([name]) => name !== 'tiny'))(
  'fp32 vectors of %s match sentence-transformers',
  async (name, expected) => {
    const encoder = new Encoder(await stored(name, await pretrainedFolder(name)), { precision: 'fp32', maxChunks: 1 });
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
