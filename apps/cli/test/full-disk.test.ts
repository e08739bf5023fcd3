import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { Home } from '@tandem/testing';
import { expect, onTestFinished, test } from 'vitest';

test('a full disk is an error that loses nothing, and writes go on once there is room', async ({ skip }) => {
  const home = new Home();
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=120m', 'tmpfs', home.folder]).status !== 0)
    skip('mounting a small disk needs root');
  let server;
  onTestFinished(async () => {
    await server?.stop();
    spawnSync('umount', ['--lazy', home.folder]);
  });
  server = await home.serve('serve');
  const collection = 'help';
  await home.run('import', collection, 'examples/sample', '--model', 'none');
  const write = (batch) =>
    server.api.documents.upsert.mutate({
      collection,
      documents: Array.from({ length: 50 }, (_, i) => ({
        id: `${batch}-${i}`,
        fields: { text: `batch${batch} ${randomBytes(3000).toString('hex')}` },
      })),
    });
  const found = async (query) => (await server.api.search.query({ collection, query, typos: false, limit: 99 })).total;
  await write(1);

  expect(() => writeFileSync(`${home.folder}/ballast`, new Uint8Array(120 * 2 ** 20))).toThrow('ENOSPC');
  await expect(write(2)).rejects.toThrow('disk is full');
  expect([await found('batch1'), await found('batch2')]).toEqual([50, 0]);

  rmSync(`${home.folder}/ballast`);
  await expect.poll(() => write(3).catch(() => undefined), { timeout: 60_000 }).toBeDefined();
  await server.stop();
  server = await home.serve('serve');
  expect([await found('batch1'), await found('batch2'), await found('batch3')]).toEqual([50, 0, 50]);
  expect((await home.json('doctor')).problems).toEqual([]);
});
