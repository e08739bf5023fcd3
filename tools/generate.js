// Generates the Prisma client, if the schema has changed since it last did.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';

const schemaCopy = 'libs/store/src/generated/schema.prisma';
const schema = readdirSync('prisma/schema')
  .map((name) => readFileSync(`prisma/schema/${name}`, 'utf8'))
  .join('');
if (!existsSync(schemaCopy) || readFileSync(schemaCopy, 'utf8') !== schema) {
  // Generating needs no schema engine. Naming any existing file keeps Prisma from downloading one.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
  execFileSync(
    process.execPath,
    ['node_modules/prisma/build/index.js', 'generate', '--schema=prisma/schema', '--no-hints'],
    { env },
  );
  writeFileSync(schemaCopy, schema);
}
