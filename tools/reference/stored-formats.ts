// Writes a backup with one of every stored format, and what it ranks: npx tsx tools/reference/stored-formats.ts FOLDER
// Add a folder when a format gets a new version, and keep the old ones.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openPrivateDatabase } from '@tandem/store';
import { Home, plantedNicknames, removeFolders } from '@tandem/testing';
import pg from 'pg';

const [folder] = process.argv.slice(2);
const [home, { data, model }, collection] = [
  new Home({ TANDEM_EXACT_ROWS: '10' }),
  await plantedNicknames(),
  'nicknames',
];
await home.run('import', collection, data, '--model', model, '--precision', 'fp32', '--field-vectors');
await home.run('tune', collection, '--epochs', '0', '--promote', 'always');

// No weights are kept. The test makes the seeded encoder again, and that stands in for QDAP-L's own too.
const database = await openPrivateDatabase(home.folder);
const client = new pg.Client(database.url);
await client.connect();
await client.query(
  `UPDATE "Release" SET spec = jsonb_set(spec, '{qdapL,encoder}', spec -> 'encoder') WHERE number = 2`,
);
await client.end();

const { api, stop } = await home.serve('serve');
const [, { spec }] = await api.releases.list.query({ collection });
const searches = [];
for (const options of [
  { method: 'bm25' },
  { method: 'dense', aggregation: 'attention' },
  { method: 'dense', aggregation: 'concat' },
  { method: 'qdap-s' },
  { method: 'qdap-l' },
  { method: 'ranker' },
] as const) {
  const input = { collection, query: 'nick3 name4 page', limit: 3, content: false, ...options };
  searches.push({ input, hits: (await api.search.query(input)).hits });
}
await home.run('backup', folder);
await stop();
await database.close();
rmSync(join(folder, 'artifacts', spec.encoder!.files['model.safetensors']));
writeFileSync(join(folder, 'searches.json'), `${JSON.stringify(searches, null, 1)}\n`);
removeFolders();
