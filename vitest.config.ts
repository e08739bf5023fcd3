import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;

export default defineConfig({
  resolve: { alias: Object.keys(paths).map((name) => ({ find: name, replacement: resolve(paths[name][0]) })) },
  test: {
    include: ['{apps,libs}/*/test/**/*.test.ts'],
    setupFiles: ['tools/testing/setup.ts'],
    // Tests often wait for the programs that they start, so no core is set aside.
    maxWorkers: availableParallelism(),
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});
