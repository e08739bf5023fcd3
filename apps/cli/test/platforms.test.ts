import { spawnSync } from 'node:child_process';
import { fileWith, Home, jsonLines, tinyModel } from '@tandem/testing';
import { expect, onTestFinished, test } from 'vitest';

/** A home whose processes run `script` first. */
const homeAfter = (script) => new Home({ NODE_OPTIONS: `--require ${fileWith('platform.cjs', script)}` });

test('where ONNX Runtime has no binary, keyword search works and a model is refused with the reason', async () => {
  const home = homeAfter(`
    const { dlopen } = process;
    process.dlopen = (module, path, ...flags) => {
      if (path.includes('onnxruntime')) throw new Error('no binary');
      return dlopen(module, path, ...flags);
    };`);
  const { api, stop } = await home.serve('serve');
  onTestFinished(async () => void (await stop()));
  const corpus = fileWith('corpus.jsonl', jsonLines([{ _id: 'a', text: 'Water the tomatoes.' }]));
  await home.run('import', 'words', corpus, '--model', 'none', '--language', 'en');
  expect((await api.search.query({ collection: 'words', query: 'tomato' })).hits).toMatchObject([{ id: 'a' }]);
  await expect(
    home.run('import', 'meanings', corpus, '--model', await tinyModel({ words: [] }), '--language', 'en'),
  ).rejects.toThrow(/ONNX Runtime.* did not load on .*no binary.*--model none/);
});

test('on Windows, starting says where Tandem does run', async () => {
  const home = homeAfter(`Object.defineProperty(process, 'platform', { value: 'win32' });`);
  await expect(home.run('serve')).rejects.toThrow('does not run on Windows. Run it in WSL 2');
});

test.each(['tools/setup.js', 'dist/tandem.js'])('on an older Node, %s says which one it needs', (program) => {
  const older = fileWith('older.cjs', `Object.defineProperty(process.versions, 'node', { value: '24.11.0' });`);
  expect(spawnSync(process.execPath, ['--require', older, program], { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^[^\n]*Node 26 or later.*this is Node 24\.11\.0[^\n]*\n$/),
  });
});
