import { type FuseRequest, TandemError } from '@tandem/contracts';
import { readRun, runLines } from '@tandem/formats';
import { fuse } from '@tandem/fusion';

interface FuseFlags extends Pick<FuseRequest, 'method' | 'limit'> {
  weights?: number[];
  ranges?: [number, number][];
}

/** Merges TREC runs, query by query, into one on standard output. */
export async function fuseCommand(files: string[], { method, limit, weights, ranges }: FuseFlags): Promise<void> {
  if ([weights, ranges].some((values) => values && values.length !== files.length)) {
    throw new TandemError('BAD_REQUEST', `--weights and --ranges need one entry for each of the ${files.length} runs.`);
  }
  const runs = await Promise.all(files.map(readRun));
  for (const queryId of new Set(runs.flatMap((run) => [...run.keys()]))) {
    const lists = runs.map((run, i) => ({
      hits: run.get(queryId) ?? [],
      weight: weights?.[i] ?? 1,
      range: ranges?.[i],
      min: ranges?.[i][0],
    }));
    process.stdout.write(runLines(queryId, fuse({ lists, method, limit }), `tandem-${method}`));
  }
}
