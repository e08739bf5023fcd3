// Prints the SQL that takes the database from the last commit's schema to the one in prisma/schema.
// With --from-empty it prints the whole schema. Prisma's own command needs a downloaded engine; this uses its wasm build.
// DATABASE_URL may name any PostgreSQL database. Nothing is written to it.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as glue from '@prisma/schema-engine-wasm/schema_engine_bg';

const folder = 'prisma/schema';
const wasm = readFileSync('node_modules/@prisma/schema-engine-wasm/schema_engine_bg.wasm');
const { instance } = await globalThis.WebAssembly.instantiate(wasm, { './schema_engine_bg.js': glue });
glue.__wbg_set_wasm(instance.exports);
instance.exports.__wbindgen_start();

// The engine asks a database for its version, even to compare two files.
const database = new PrismaPg({ connectionString: process.env.DATABASE_URL });

const git = (...words) => execFileSync('git', words, { encoding: 'utf8' });
const datamodel = (paths, read) => ({
  tag: 'schemaDatamodel',
  files: paths.map((path) => ({ path, content: read(path) })),
});
const schema = datamodel(
  readdirSync(folder).map((name) => `${folder}/${name}`),
  (path) => readFileSync(path, 'utf8'),
);
const engine = await glue.SchemaEngine.new(
  { datamodels: schema.files.map(({ path, content }) => [path, content]) },
  () => {},
  bindMigrationAwareSqlAdapterFactory(database),
);
const { stdout } = await engine.diff({
  from: process.argv.includes('--from-empty')
    ? { tag: 'empty' }
    : datamodel(git('ls-tree', '--name-only', 'HEAD', `${folder}/`).trim().split('\n'), (path) =>
        git('show', `HEAD:${path}`),
      ),
  to: schema,
  script: true,
  exitCode: null,
  filters: { externalTables: [], externalEnums: [] },
});
process.stdout.write(stdout, () => process.exit());
