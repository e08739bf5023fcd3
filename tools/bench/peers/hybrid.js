import { finish, job, timed } from './job.js';
import { openHybrid } from './lance.js';

const search = await openHybrid(job.folder, ['id']);
const results = [];
for (const { text, vector } of job.queries) {
  const [seconds, hits] = await timed(() => search(text, vector));
  results.push({ ms: 1000 * seconds, ranking: hits.map(({ id }) => id) });
}
finish(results);
