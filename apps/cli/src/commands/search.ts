import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { type SearchOptions, TandemError } from '@tandem/contracts';
import { inGroupsOf } from '@tandem/lists';
import { printHits } from '../hit-output';
import { note, printJson } from '../output';
import { withProgress } from '../progress';
import { withSession } from '../session';

const QUERIES_PER_REQUEST = 32;

const RUN_DEPTH = 100;

interface SearchFlags extends Partial<SearchOptions> {
  json?: boolean;
  queries?: string;
  trec?: string;
}

async function searchOne(collection: string, query: string, { json, ...options }: SearchFlags): Promise<void> {
  const result = await withSession({ trainer: false }, ({ api }) =>
    api.search.query({ collection, query, ...options }),
  );
  if (json) printJson(result);
  else printHits(result, options.offset ?? 0);
}

/** The run appears whole or not at all. */
async function searchMany(
  collection: string,
  queriesFile: string,
  runFile: string,
  options: Partial<SearchOptions>,
): Promise<void> {
  const { readQueries, runLines } = await import('@tandem/formats');
  const queries = await readQueries(queriesFile);
  const groups = inGroupsOf(QUERIES_PER_REQUEST, queries);
  const partial = `${runFile}.partial`;
  try {
    await withSession({ trainer: false }, ({ api }) =>
      withProgress((progress) =>
        pipeline(async function* () {
          for (const [g, group] of groups.entries()) {
            progress.show('search', g / groups.length);
            const results = await api.searchBatch.query({
              collection,
              queries: group.map(({ text }) => text),
              limit: RUN_DEPTH,
              content: false,
              ...options,
            });
            yield results.map(({ hits, method }, i) => runLines(group[i].id, hits, `tandem-${method}`)).join('');
          }
        }, createWriteStream(partial)),
      ),
    );
    await rename(partial, runFile);
  } finally {
    await rm(partial, { force: true });
  }
  note(`Wrote the hits for ${queries.length} queries to ${runFile}.`);
}

export async function searchCommand(
  collection: string,
  words: string[],
  { queries, trec, json, ...options }: SearchFlags,
): Promise<void> {
  if (words.length && !queries && !trec) return searchOne(collection, words.join(' '), { json, ...options });
  if (!words.length && queries && trec) return searchMany(collection, queries, trec, options);
  throw new TandemError('BAD_REQUEST', 'Give the text to search for, or else both --queries FILE and --trec OUT.');
}
