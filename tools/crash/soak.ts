// npm run soak -- [MINUTES]. Searches, edits, imports, tunes and promotes at once, and prints the server's memory.
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '@tandem/compute';
import { Home, plantedNicknames, removeFolders } from '@tandem/testing';
import { memoryMb } from '../bench/server-process';
import { Ledger } from './ledger';
import { collection, work } from './workload';

const SEARCH_PAUSE_MS = 10;

const [minutes = 20] = process.argv.slice(2).map(Number);
const [home, { data, model }, ledger, stop] = [
  new Home(),
  await plantedNicknames(),
  new Ledger(),
  new AbortController(),
];
const { api, child, ...server } = await home.serve();
await home.run('import', collection, data, '--model', model);

const counts = { searches: 0, failed: 0, switches: 0 };
async function search(): Promise<void> {
  for (let live = 1; !stop.signal.aborted; await sleep(SEARCH_PAUSE_MS)) {
    const turn = counts.searches++;
    const extras = [{}, { explain: true }, { highlight: true, facets: ['id'] }, { filter: { field: 'id', gte: 'e' } }][
      turn % 4
    ];
    const result = await api.search
      .query({ collection, query: `nick${turn % 12} f1 turn${turn}`, ...extras })
      .catch((error) => console.error(error.message));
    if (!result) counts.failed++;
    else if (live !== (live = result.release)) counts.switches++;
  }
}

const load = Promise.all([work(api, ledger, seededRandom(1), stop.signal), search()]);
for (let minute = 1; minute <= minutes; minute++) {
  await sleep(60_000);
  console.log(
    JSON.stringify({ minute, memoryMb: Math.round(memoryMb(child)), writes: ledger.acknowledged, ...counts }),
  );
}
stop.abort();
await load;
await server.stop();
removeFolders();
process.exitCode = counts.failed ? 1 : 0;
