import { expect, test } from 'vitest';
import { crashTest } from '../../../tools/crash/harness';

test('killing each part under load loses no acknowledged write, and leaves no run stuck', async () => {
  const { problems, acknowledged, runs } = await crashTest({ kills: 6, seed: 1 });
  expect(problems).toEqual([]);
  expect(Math.min(acknowledged, runs)).toBeGreaterThan(0);
});
