import { writeFileSync } from 'node:fs';
import { folderWith } from '@tandem/testing';
import { expect, test } from 'vitest';
import { localFiles, StoredArtifacts } from '../src/artifacts';

test('a damaged artifact is named', async () => {
  const folder = folderWith();
  const artifacts = new StoredArtifacts(localFiles(folder));
  const key = await artifacts.put(Buffer.from('weights'));
  writeFileSync(`${folder}/${key}`, 'weighty');
  await expect(artifacts.get(key)).rejects.toThrow(`${key} is damaged`);
});
