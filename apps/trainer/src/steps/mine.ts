import { seededRandom } from '@tandem/compute';
import { idsOf, positivesOf, putJson } from '@tandem/contracts';
import { maxBy } from '@tandem/lists';
import { identitiesIn } from '@tandem/search';
import { between, minePairs, retrieveJudged } from '@tandem/training';
import { loadRoles } from '../run-queries';
import type { StepContext } from '../step-context';
import type { Baseline } from './baseline';

const QUERIES_PER_SHARD = 1000;

/** A document and its chunk that is nearest to the query: the unit that is served, and so the unit to train on. */
export type Chunk = [id: string, index: number];

export interface MinedQuery {
  id: string;
  pairs: { positive: Chunk; negatives: Chunk[]; antagonists: number }[];
}

export interface Mined {
  /** For each shard, the key of its mined queries. */
  mined: string[];
}

export async function mine({ job, run, store, settings }: StepContext, input: Baseline): Promise<Mined> {
  if (settings.epochs === 0 || !input.base.encoder) return { mined: [] };
  const count = Math.ceil((await loadRoles(store.artifacts, input.roles)).encoder.length / QUERIES_PER_SHARD);
  await job.awaitShards('mine-shard', count, { runId: run.id, state: input });
  return { mined: (await job.results()).filter((result) => typeof result === 'string') };
}

/** Returns the key of the shard's mined queries. */
export async function mineShard(step: StepContext, { base, roles }: Baseline): Promise<string> {
  const { index, count } = step.job.job.data.shard!;
  const queries = (await loadRoles(step.store.artifacts, roles)).encoder.filter((_, i) => i % count === index);
  const collection = await step.collection(base);
  const searcher = await collection.searcher(base);
  const random = seededRandom(step.settings.seed + index);

  const mined: MinedQuery[] = [];
  const report = between(step.report, index / count, (index + 1) / count);
  for await (const query of retrieveJudged(searcher, queries, report, ({ grades }) => positivesOf(grades))) {
    const chunkOf = async (id: string): Promise<Chunk> => {
      const [{ chunks }] = await searcher.parts.dense!.index.features(query.vector, [id]);
      return [id, maxBy([...chunks.keys()], (chunk) => chunks[chunk].cosine)];
    };
    const entries = await collection.replica.entries(idsOf(query.candidates.dense.union));
    const options = { ...step.settings, random, identitiesOf: identitiesIn(entries) };
    const pairs = [];
    for (const { positive, negatives, antagonists } of minePairs(query.candidates, query.grades, options)) {
      pairs.push({
        positive: await chunkOf(positive),
        negatives: await Promise.all(negatives.map(chunkOf)),
        antagonists,
      });
    }
    mined.push({ id: query.id, pairs });
  }
  return putJson(step.store.artifacts, mined);
}
