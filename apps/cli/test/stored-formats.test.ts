import { hash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { folderWith, Home, plantedNicknames } from '@tandem/testing';
import { expect, onTestFinished, test } from 'vitest';

const FIXTURES = 'apps/cli/test/fixtures';

test.each(readdirSync(FIXTURES))('%s opens whole, with nothing rebuilt, and ranks as it did', async (name) => {
  const [home, backup] = [new Home(), folderWith()];
  cpSync(`${FIXTURES}/${name}`, backup, { recursive: true });
  const weights = readFileSync(`${(await plantedNicknames()).model}/model.safetensors`);
  writeFileSync(`${backup}/artifacts/${hash('sha256', weights)}`, weights);
  const { api, stop, output } = await home.serve('serve');
  onTestFinished(() => stop());
  await home.run('restore', backup);

  for (const { input, hits } of JSON.parse(readFileSync(`${backup}/searches.json`, 'utf8')))
    expect((await api.search.query(input)).hits, input.method).toEqual(
      hits.map(({ id, score }) => ({ id, score: expect.closeTo(score, 3) })),
    );
  expect(await api.collections.get.query({ collection: 'nicknames' })).toMatchObject({
    live: 2,
    counts: { documents: 12, queries: 192, judgments: 192 },
    vectors: { isCurrent: true, isApproximate: true },
  });
  expect(await home.run('report', 'nicknames')).toContain('Before and after');
  expect(output.stderr).toBe('');
});
