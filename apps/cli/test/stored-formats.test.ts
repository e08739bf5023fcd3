import { hash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { idsOf } from '@tandem/contracts';
import { maxBy } from '@tandem/lists';
import { folderWith, Home, plantedNicknames, UNRELATED_DOCUMENTS } from '@tandem/testing';
import { expect, onTestFinished, test } from 'vitest';

const FIXTURES = 'apps/cli/test/fixtures';

test.each(readdirSync(FIXTURES))('%s opens whole, with nothing rebuilt, and ranks as it did', async (name) => {
  const [home, backup] = [new Home(), folderWith()];
  cpSync(`${FIXTURES}/${name}`, backup, { recursive: true });
  const weights = readFileSync(`${(await plantedNicknames()).model}/model.safetensors`);
  writeFileSync(`${backup}/artifacts/${hash('sha256', weights)}`, weights);
  const { api, stop, output } = await home.serve();
  onTestFinished(() => stop());
  await home.run('restore', backup);

  const searches = JSON.parse(readFileSync(`${backup}/searches.json`, 'utf8'));
  for (const { input, hits } of searches.filter(({ input }) => input.method !== 'ranker'))
    expect((await api.search.query(input)).hits, input.method).toEqual(
      hits.map(({ id, score }) => ({ id, score: expect.closeTo(score, 3) })),
    );
  expect(await api.collections.get.query({ collection: 'nicknames' })).toMatchObject({
    live: 2,
    counts: { documents: 12, queries: 192, judgments: 192 },
    vectors: { isCurrent: true, isApproximate: true },
  });
  expect(await home.run('report', 'nicknames')).toContain('Before and after');

  // The stored ranker's own memory weights favoured whatever nobody had judged, so they are not used.
  const collection = 'nicknames';
  await api.documents.upsert.mutate({ collection, documents: UNRELATED_DOCUMENTS });
  await api.collections.wait.query({ collection });
  const ranked = async (query, memory) =>
    (await api.search.query({ collection, query, method: 'ranker', memory, limit: 32 })).hits;
  const [plain, remembering] = [await ranked('nick3 f3', false), await ranked('nick3 f3', true)];
  const added = (id) => remembering.find((hit) => hit.id === id).score - plain.find((hit) => hit.id === id).score;
  expect(idsOf(UNRELATED_DOCUMENTS).map(added)).toEqual(UNRELATED_DOCUMENTS.map(() => 0));
  expect(maxBy(idsOf(plain), added)).toBe('d3');
  expect(output.stderr).toBe('');
});
