// Prints the SQL that takes the database from the last commit's schema to prisma/schema.prisma.
// With --from-empty it prints the whole schema. Prisma's own command needs a downloaded engine; this uses its wasm build.
// DATABASE_URL may name any PostgreSQL database. Nothing is written to it.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as glue from '@prisma/schema-engine-wasm/schema_engine_bg';

const path = 'prisma/schema.prisma';
const wasm = readFileSync('node_modules/@prisma/schema-engine-wasm/schema_engine_bg.wasm');
const { instance } = await globalThis.WebAssembly.instantiate(wasm, { './schema_engine_bg.js': glue });
glue.__wbg_set_wasm(instance.exports);
instance.exports.__wbindgen_start();

// The engine asks a database for its version, even to compare two files.
const database = new PrismaPg({ connectionString: process.env.DATABASE_URL });

const datamodel = (content) => ({ tag: 'schemaDatamodel', files: [{ path, content }] });
const schema = readFileSync(path, 'utf8');
const engine = await glue.SchemaEngine.new(
  { datamodels: [[path, schema]] },
  () => {},
  bindMigrationAwareSqlAdapterFactory(database),
);
const { stdout } = await engine.diff({
  from: process.argv.includes('--from-empty')
    ? { tag: 'empty' }
    : datamodel(execFileSync('git', ['show', `HEAD:${path}`], { encoding: 'utf8' })),
  to: datamodel(schema),
  script: true,
  exitCode: null,
  filters: { externalTables: [], externalEnums: [] },
});
process.stdout.write(stdout, () => process.exit());
