import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;

const ALL = '{apps,libs}/*/test/**/*.test.ts';
/** The tests that need no service, download or build. */
const QUICK = '{apps,libs}/*/test/**/*.quick.test.ts';

export default defineConfig({
  resolve: { alias: Object.keys(paths).map((name) => ({ find: name, replacement: resolve(paths[name][0]) })) },
  test: {
    execArgv: ['--conditions=tandem-source'],
    setupFiles: ['tools/testing/setup.ts'],
    // Tests often wait for the programs that they start, so no core is set aside.
    maxWorkers: availableParallelism(),
    testTimeout: 240_000,
    hookTimeout: 240_000,
    projects: [
      // Each worker loads the libs once for all of its files, so a quick test must undo what it changes in its process.
      { extends: true, test: { name: 'quick', include: [QUICK], isolate: false } },
      { extends: true, test: { name: 'slow', include: [ALL], exclude: [QUICK] } },
    ],
  },
});
