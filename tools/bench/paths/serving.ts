import { idsOf } from '@tandem/contracts';
import { type DataSet, ONNX_MODEL } from '../data-set';
import { percentile, printRace, quality, type Result, timed } from '../measure';
import { peerCommand } from '../peer';
import { type Running, tandemCommand, withServer } from '../server-process';
import { home } from '../with-release';

const CLIENTS = 16;
const NAME = 'LanceDB and transformers.js';

/** Half of the timed queries go one at a time, and the other half from all the clients at once. */
async function load(set: DataSet, { api }: Running): Promise<[median: Result, rate: Result]> {
  const { warmUp, timed: queries } = await set.data();
  const search = (query: string): Promise<[number, string[]]> =>
    timed(async () => idsOf((await api.search.query({ collection: set.name, query })).hits));
  const send = async (some: typeof queries, clients: number): Promise<[number, string[]][]> => {
    const [results, waiting] = [[] as [number, string[]][], some.entries()];
    await Promise.all(
      Array.from({ length: clients }, async () => {
        for (const [i, { text }] of waiting) results[i] = await search(text);
      }),
    );
    return results;
  };
  await send(warmUp, CLIENTS);
  const alone = await send(queries.slice(0, queries.length / 2), 1);
  const [ms, together] = await timed(() => send(queries.slice(alone.length), CLIENTS));
  const rankings = [...alone, ...together].map(([, ranking]) => ranking);
  return [
    { name: NAME, value: percentile(alone.map(([each]) => each)), quality: quality(rankings, queries) },
    { name: NAME, value: (1000 * together.length) / ms },
  ];
}

/** Text to hits through tRPC. Tandem serves its tuned release, and the peer has the untuned model. */
export async function serving(set: DataSet): Promise<void> {
  const job = { folder: await set.lance(), onnx: ONNX_MODEL, maxTokens: (await set.vectors()).maxTokens };
  const own = await withServer(tandemCommand('serve', '--port', '0'), home, (server) => load(set, server));
  const theirs = await withServer(peerCommand('server.js', job), home, (server) => load(set, server));
  printRace('tRPC, median', 'ms', own[0], [theirs[0]]);
  printRace(`tRPC, ${CLIENTS} clients`, 'queries/s', own[1], [theirs[1]]);
}
