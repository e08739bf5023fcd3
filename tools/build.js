// Generates the Prisma client and bundles the apps, their workers and the dashboard into dist/.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { build as buildPage } from 'vite';

const schemaCopy = 'libs/store/src/generated/schema.prisma';
const schema = readFileSync('prisma/schema.prisma', 'utf8');
if (!existsSync(schemaCopy) || readFileSync(schemaCopy, 'utf8') !== schema) {
  // Generating needs no schema engine. Naming any existing file keeps Prisma from downloading one.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
  execFileSync(process.execPath, ['node_modules/prisma/build/index.js', 'generate', '--no-hints'], { env });
  writeFileSync(schemaCopy, schema);
}

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: {
    tandem: 'apps/cli/src/main.ts',
    'job-processor': 'apps/trainer/src/processor.ts',
    'encoder-worker': 'libs/dense/src/serving/worker.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  sourcemap: true,
  logLevel: 'warning',
});
await buildPage({ configFile: 'apps/dashboard/vite.config.ts' });
