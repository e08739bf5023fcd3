import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { embeddedText, idsOf, type JudgedQuery } from '@tandem/contracts';
import { decodeSegment, isCheckpointFile, readConfig, storedFiles, textsOf } from '@tandem/dense';
import { splitQueries } from '@tandem/evaluation';
import { downloadModel } from '@tandem/hub';
import { sampleOf } from '@tandem/lists';
import { once } from '@tandem/runtime';
import { peer, scratch } from './peer';
import { readBeir } from './read-beir';
import { home, type OpenCollection, withRelease } from './with-release';
import { runTandem } from './server-process';

export const MODEL = 'sentence-transformers/all-MiniLM-L6-v2';
export const ONNX_MODEL = 'Xenova/all-MiniLM-L6-v2';
export const FIELDS = ['title', 'text'];
const QUERIES = 600;

export function modelFolder(): Promise<string> {
  return downloadModel(MODEL, { wanted: isCheckpointFile });
}

/** A BEIR folder, and the collection of the same name in `TANDEM_HOME`. Each part is prepared when a path first needs it. */
export class DataSet {
  readonly name: string;
  readonly corpus: string;

  constructor(readonly folder: string) {
    this.name = basename(folder);
    this.corpus = join(
      folder,
      readdirSync(folder).find((file) => file.startsWith('corpus.jsonl'))!,
    );
  }

  readonly data = once(async () => {
    const { documents, queries, judgments } = await readBeir(this.folder);
    const judged = new Map(queries.map((query) => [query.id, { ...query, grades: new Map<string, number>() }]));
    for (const { queryId, documentId, grade } of judgments) judged.get(queryId)!.grades.set(documentId, grade);
    const { train, test } = splitQueries([...judged.values()].filter(({ grades }) => grades.size));
    const texts = documents.map((document) => embeddedText(document, FIELDS));
    /** No query is timed that has been asked before. */
    const [warmUp, timed]: JudgedQuery[][] = [sampleOf(train, QUERIES), sampleOf(test, QUERIES)];
    return { documents, ids: idsOf(documents), texts, warmUp, timed };
  });

  /** Imports and tunes the collection, if that has not been done. */
  readonly tuned = once(async () => {
    const exists =
      existsSync(home) &&
      (await runTandem(home, 'releases', this.name).then(
        () => true,
        () => false,
      ));
    if (exists) return;
    await runTandem(home, 'import', this.name, this.folder);
    await runTandem(home, 'tune', this.name, '--promote', 'always');
  });

  /** The first release, whose encoder the peers have too. */
  async untuned(work: (open: OpenCollection) => Promise<void>): Promise<void> {
    await this.tuned();
    return withRelease(this.name, 1, work);
  }

  /** A file of the untuned vector of each document's first chunk, and how many tokens that is at most. */
  readonly vectors = once(async () => {
    const [{ ids }, file] = [await this.data(), join(scratch, `${this.name}.vectors`)];
    let maxTokens = 0;
    await this.untuned(async ({ store, replica, searcher: { spec } }) => {
      const { files } = spec.encoder!;
      const { width, ...config } = await readConfig(storedFiles(store.artifacts, files));
      const { id } = await store.collections.named(this.name);
      const byKey = new Map<string, Float32Array>();
      for (const artifact of (await store.spaces.vectorsAfter((await store.spaces.find(id, spec))!, 0)).segments)
        for (const { keys, vectors } of textsOf(decodeSegment(await store.artifacts.get(artifact))))
          byKey.set(keys[0], vectors.subarray(0, width));
      const [entries, all] = [await replica.entries(ids), new Float32Array(ids.length * width)];
      // An empty document has no vector, and a peer needs one.
      ids.forEach((each, i) => all.set(byKey.get(entries.get(each)!.textKeys[0]) ?? [1], i * width));
      writeFileSync(file, all);
      maxTokens = config.maxTokens;
    });
    return { file, maxTokens };
  });

  /** The folder of a LanceDB table with both indexes. */
  readonly lance = once(async () => {
    const folder = join(scratch, `${this.name}.lance`);
    peer('load.js', { corpus: this.corpus, folder, vectors: (await this.vectors()).file });
    return folder;
  });
}
