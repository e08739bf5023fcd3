import { readFileSync } from 'node:fs';
import semver from 'semver';
import { expect, test } from 'vitest';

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
