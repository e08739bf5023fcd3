// npm run bench -- FOLDER... [--paths a,b]. docs/speed.md has the method of each path.
import { parseArgs } from 'node:util';
import { DataSet } from './data-set';
import { alphas } from './paths/alphas';
import { bm25 } from './paths/bm25';
import { busy } from './paths/busy';
import { embedding } from './paths/embedding';
import { features } from './paths/features';
import { hybrid } from './paths/hybrid';
import { importing } from './paths/importing';
import { limits } from './paths/limits';
import { methods } from './paths/methods';
import { mining } from './paths/mining';
import { serving } from './paths/serving';
import { training } from './paths/training';

const PATHS = {
  limits,
  training,
  embedding,
  bm25,
  hybrid,
  serving,
  importing,
  mining,
  alphas,
  methods,
  features,
  busy,
};

const { values, positionals } = parseArgs({ options: { paths: { type: 'string' } }, allowPositionals: true });
const names = (values.paths?.split(',') ?? Object.keys(PATHS)) as (keyof typeof PATHS)[];
if (positionals.length === 0 || names.some((name) => !Object.hasOwn(PATHS, name))) {
  console.error(`Give one or more BEIR folders, and optionally --paths from ${Object.keys(PATHS).join(', ')}.`);
  process.exit(1);
}
for (const folder of positionals) {
  const set = new DataSet(folder);
  console.log(`\n${set.name}\n\n| Path | Peer | Tandem | Peer's | Ratio | Quality |`);
  for (const name of names) await PATHS[name](set);
}
process.exit();
