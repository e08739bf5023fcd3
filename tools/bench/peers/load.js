// Loads documents into LanceDB and indexes them, with their vectors if the job has any.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { finish, job, timed } from './job.js';
import { createTable } from './lance.js';

const [seconds] = await timed(async () => {
  const bytes = readFileSync(job.corpus);
  const rows = (job.corpus.endsWith('.gz') ? gunzipSync(bytes) : bytes)
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  await createTable(job.folder, {
    ids: rows.map(({ _id }) => _id),
    texts: rows.map(({ title = '', text }) => `${title} ${text}`),
    vectors: job.vectors && new Float32Array(readFileSync(job.vectors).buffer),
  });
});
finish(seconds);
