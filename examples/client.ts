// Searches the sample while `npm start` is running: npx tsx examples/client.ts "the stick is dead"
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { createTandemClient } from 'tandem/client';

const { TANDEM_URL = 'http://127.0.0.1:4180', TANDEM_HOME = `${homedir()}/.tandem` } = process.env;
const tandem = createTandemClient({ url: TANDEM_URL, apiKey: readFileSync(`${TANDEM_HOME}/admin.key`, 'utf8').trim() });

const { hits, method } = await tandem.search.query({ collection: 'sample', query: process.argv[2], limit: 3 });
for (const { id, score, passage } of hits) console.log(method, score.toFixed(3), id, passage);
