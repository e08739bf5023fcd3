// Runs a benchmark as a bundle, as Tandem itself runs. A TypeScript loader would slow every closure by naming it.
import { buildSync } from 'esbuild';

const [name] = process.argv.splice(2, 1);
const outfile = `.cache/bench/${name}.js`;
buildSync({
  entryPoints: [`tools/bench/${name}.ts`],
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
await import(`../../${outfile}`);
