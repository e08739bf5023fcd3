import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileWith, Home, jsonLines, tinyModel } from '@tandem/testing';
import semver from 'semver';
import { expect, onTestFinished, test } from 'vitest';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const locked = Object.entries<{ engines?; devOptional?; hasInstallScript?; resolved? }>(
  JSON.parse(readFileSync('package-lock.json', 'utf8')).packages,
).filter(([path]) => path);

test('every locked package supports the oldest Node that Tandem does', () => {
  const node = semver.minVersion(manifest.engines.node);
  expect(Number(readFileSync('.nvmrc', 'utf8'))).toBe(node.major);
  expect(locked.filter(([, { engines }]) => !semver.satisfies(node, engines?.node ?? '*'))).toEqual([]);
});

test('every install script is allowed or denied by name, as npm 12 asks', () => {
  const names = locked.filter(([, entry]) => entry.hasInstallScript).map(([path]) => path.split('node_modules/').pop());
  expect(Object.keys(manifest.allowScripts)).toEqual(expect.arrayContaining(names));
});

test('the lock names no registry, so that any mirror serves it', () => {
  expect(locked.filter(([, { resolved }]) => resolved)).toEqual([]);
});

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
