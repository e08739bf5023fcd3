// npm run bench:scale -- [DOCUMENTS...]. Import time, memory and hybrid latency over generated text and vectors.
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { seededRandom } from '@tandem/compute';
import type { ReleaseSpec } from '@tandem/contracts';
import { Encoder, folderFiles, loadCheckpoint, NeighbourGraph, VectorIndex } from '@tandem/dense';
import { inGroupsOf } from '@tandem/lists';
import { ReleaseMethods, Searcher } from '@tandem/search';
import { denseQuery, denseScoring } from '../../libs/engines/src/exact-scoring';
import { modelFolder } from './data-set';
import { figure, percentile, printRow, timed } from './measure';
import { scratch } from './peer';
import { memoryMb, runTandem, tandemCommand, withServer } from './server-process';
import { home, withRelease } from './with-release';

/** Narrow vectors keep the building of the graph to minutes. Queries go through the whole encoder, and are then cut. */
const WIDTH = 16;
const WORDS = { document: 30, query: 10, vocabulary: 200_000, stop: 50 };
const QUERIES = 600;

const random = seededRandom(1);

/** Words by Zipf's law, less the commonest, which would be stop words. */
function text(length: number): string {
  const rank = (): number => Math.floor(WORDS.stop * (WORDS.vocabulary / WORDS.stop) ** random());
  return Array.from({ length }, () => `w${rank().toString(36)}`).join(' ');
}

function unit(values: Float32Array): Float32Array {
  const length = Math.hypot(...values);
  return values.map((value) => value / length);
}

function vectorIndex(ids: string[]): VectorIndex {
  const index = new VectorIndex(WIDTH);
  index.graph = NeighbourGraph.open(WIDTH);
  for (const keys of inGroupsOf(10_000, ids)) {
    const vectors = new Float32Array(keys.length * WIDTH);
    keys.forEach((_, i) => vectors.set(unit(new Float32Array(WIDTH).map(() => random() - 0.5)), i * WIDTH));
    index.addVectors({ keys, counts: keys.map(() => 1), spans: keys.flatMap(() => [0, 0]), vectors });
    index.graph.append(vectors);
    for (const key of keys) index.set(key, [key]);
  }
  return index;
}

const real = new Encoder(await loadCheckpoint(await folderFiles(await modelFolder())), {
  precision: 'int8',
  maxChunks: 1,
});
const embedQueries = async (texts: string[]): Promise<Float32Array[]> =>
  (await real.embedQueries(texts)).map((vector) => unit(vector.slice(0, WIDTH)));

printRow('Documents', 'Lexical import', "The server's memory", 'Graph', 'Hybrid median', 'Of which the encoder');
for (const count of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [180_000, 1_800_000]) {
  const [collection, file] = [`generated-${count}`, join(scratch, 'corpus.jsonl')];
  await pipeline(function* () {
    for (let i = 0; i < count; i++) yield `${JSON.stringify({ id: `d${i}`, text: text(WORDS.document) })}\n`;
  }, createWriteStream(file));
  const [importMs, memory] = await withServer(tandemCommand('serve', '--port', '0'), home, ({ child }) =>
    timed(() =>
      runTandem(home, 'import', collection, file, '--model', 'none', '--language', 'en').then(() => memoryMb(child)),
    ),
  );
  await withRelease(collection, undefined, async ({ store, replica, searcher: { spec, parts } }) => {
    const [graphMs, vectors] = await timed(async () => vectorIndex(await replica.ids()));
    const hybrid: ReleaseSpec = {
      ...spec,
      encoder: { name: '', files: {}, precision: 'int8', maxChunks: 1, fieldVectors: false, fingerprint: '' },
    };
    const openEncoder = (): Promise<never> => Promise.reject(new Error('An untuned release has no second encoder.'));
    const searcher = new Searcher(hybrid, {
      ...parts,
      methods: await ReleaseMethods.load({ spec: hybrid, artifacts: store.artifacts, openEncoder }),
      dense: {
        encoder: { embedQueries },
        index: {
          ...denseScoring(1, () => vectors),
          topK: (all, k, options) =>
            vectors.topK(
              all.map((vector) => denseQuery(vector, options)),
              k,
            ),
        },
      },
    });
    const [searches, passes] = [[] as number[], [] as number[]];
    for (let i = 0; i < 2 * QUERIES; i++) {
      searches.push(
        (await timed(() => searcher.search([text(WORDS.query)], { method: 'static', limit: 10, offset: 0 })))[0],
      );
      passes.push((await timed(() => embedQueries([text(WORDS.query)])))[0]);
    }
    const medians = [searches, passes].map((times) => figure(percentile(times.slice(QUERIES)), 'ms'));
    printRow(`${count}`, figure(importMs / 1000, 's'), figure(memory, 'MB'), figure(graphMs / 1000, 's'), ...medians);
    await store.collections.delete((await store.collections.named(collection)).id);
  });
}
process.exit();
