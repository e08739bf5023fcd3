import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';

import { join } from 'node:path';
import type { Batch, Metrics } from '@tandem/contracts';
import { writeBeir } from '@tandem/formats';

import { scratch } from './peer';

export function tandem(...words: string[]): string {
  return execFileSync(process.execPath, ['dist/tandem.js', ...words], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
}

export function evaluated(collection: string, method: string, ...flags: string[]): Metrics {
  const { methods } = JSON.parse(tandem('eval', collection, '--method', method, '--json', ...flags)) as {
    methods: Record<string, Metrics>;
  };
  return methods[method];
}

/** Test nDCG@10, formatted for a table. */
export function ndcg(collection: string, method: string, ...flags: string[]): string {
  return evaluated(collection, method, ...flags)['ndcg@10'].toFixed(3);
}

/** Writes a changed copy of a collection, and returns its folder. */
export async function derived(name: string, { documents, queries, judgments }: Batch): Promise<string> {
  const folder = join(scratch, name);
  const pages = (async function* () {
    yield documents;
  })();
  await writeBeir(
    folder,
    pages,
    queries.map((query) => ({ ...query, judgments: judgments.filter(({ queryId }) => queryId === query.id) })),
  );
  return folder;
}

/** Searches for queries that are not the collection's own, and scores the run. */
export function ndcgOfRun(collection: string, queries: object[], qrels: string, ...flags: string[]): string {
  const [queryFile, run] = [join(scratch, 'queries.jsonl'), join(scratch, 'run.trec')];
  writeFileSync(queryFile, queries.map((query) => `${JSON.stringify(query)}\n`).join(''));
  tandem('search', collection, '--queries', queryFile, '--trec', run, '--limit', '10', ...flags);
  return (
    JSON.parse(tandem('eval', '--qrels', qrels, '--run', run, '--json')) as { methods: { run: Metrics } }
  ).methods.run['ndcg@10'].toFixed(3);
}
