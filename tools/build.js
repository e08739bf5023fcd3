// Generates the Prisma client and bundles the apps, their workers and the dashboard into dist/.
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { build as buildPage } from 'vite';
import './generate.js';

// Every command loads these, and one file loads in half the time of their hundreds.
const BUNDLED = ['@msgpack/msgpack', '@trpc/client', 'commander', 'eventsource', 'node-fetch', 'zod'];
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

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
  target: 'node26',
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  sourcemap: true,
  logLevel: 'warning',
});
await build({ entryPoints: { client: 'apps/cli/src/api.ts' }, outdir: 'dist', format: 'esm', target: 'es2022' });
await buildPage({ configFile: 'apps/dashboard/vite.config.ts' });
