import { setTimeout as sleep } from 'node:timers/promises';
import type { DataSet } from '../data-set';
import { figure, percentile, printRow, timed } from '../measure';
import { runTandem, tandemCommand, withServer } from '../server-process';
import { home } from '../with-release';

const PAUSE_MS = 30;
const TUNING_MS = 75_000;

/** One client's searches while the same machine imports the corpus again, and through the start of a tuning run. */
export async function busy(set: DataSet): Promise<void> {
  const [{ warmUp, timed: queries }, collection] = [await set.data(), set.name];
  await set.tuned();
  await withServer(tandemCommand('up', '--port', '0'), home, async ({ api }) => {
    const during = async (name: string, work: Promise<unknown>): Promise<void> => {
      const times: number[] = [];
      while (await Promise.race([work.then(() => false), sleep(PAUSE_MS, true)]))
        times.push(
          (await timed(() => api.search.query({ collection, query: queries[times.length % queries.length].text })))[0],
        );
      const [median, p99, most] = [0.5, 0.99, 1 - 1e-9].map((share) => figure(percentile(times, share), 'ms'));
      printRow(`Search during ${name}`, '', `median ${median}, p99 ${p99}, most ${most}, of ${times.length}`);
    };
    for (const { text } of warmUp.slice(0, 200)) await api.search.query({ collection, query: text });
    await during('an import', runTandem(home, 'import', `${collection}-again`, set.folder, '--model', 'none'));
    await api.collections.delete.mutate({ collection: `${collection}-again` });
    const run = await api.runs.start.mutate({ collection, promote: 'never' });
    await during('a tuning run', sleep(TUNING_MS));
    await api.runs.cancel.mutate({ runId: run.id });
  });
}
