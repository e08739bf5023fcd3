import { readFileSync } from 'node:fs';
import semver from 'semver';
import { expect, test } from 'vitest';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const locked = Object.entries<{ engines?; devOptional?; hasInstallScript?; resolved? }>(
  JSON.parse(readFileSync('package-lock.json', 'utf8')).packages,
).filter(([path]) => path);

test.each(['20.19.0', '22.13.0', '24.0.0'])('every locked package supports Node %s', (node) => {
  expect(semver.satisfies(node, manifest.engines.node)).toBe(true);
  const unsupported = locked.filter(([, { engines }]) => !semver.satisfies(node, engines?.node ?? '*'));
  // Only `prisma dev` loads this one, and Tandem uses Prisma's command for `generate` alone.
  expect(unsupported.filter(([path]) => !path.endsWith('@prisma/streams-local'))).toEqual([]);
});

test('every install script is allowed or denied by name, as npm 12 asks', () => {
  const names = locked.filter(([, entry]) => entry.hasInstallScript).map(([path]) => path.split('node_modules/').pop());
  expect(Object.keys(manifest.allowScripts)).toEqual(expect.arrayContaining(names));
});

test('the lock names no registry, so that any mirror serves it', () => {
  expect(locked.filter(([, { resolved }]) => resolved)).toEqual([]);
});
