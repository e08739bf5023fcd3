import { seededRandom } from '@tandem/compute';
import { idsOf, positivesOf, putJson } from '@tandem/contracts';
import { maxBy } from '@tandem/lists';
import { identitiesIn } from '@tandem/search';
import { minePairs } from '@tandem/training';
import type { RunContext, RunState } from '../run-context';

const QUERIES_PER_SHARD = 1000;

/** A document and its chunk that is nearest to the query: the unit that is served, and so the unit to train on. */
export type Chunk = [id: string, index: number];

export interface MinedQuery {
  id: string;
  pairs: { positive: Chunk; negatives: Chunk[]; antagonists: number }[];
}

export async function mine(run: RunContext): Promise<Partial<RunState>> {
  if (run.settings.epochs === 0 || !run.state.base.encoder) return {};
  const count = Math.ceil((await run.roles()).encoder.length / QUERIES_PER_SHARD);
  await run.job.awaitShards('mine-shard', count, { runId: run.record.id, state: run.state });
  return { mined: (await run.job.results()).filter((result) => typeof result === 'string') };
}

/** Returns the key of the shard's mined queries. */
export async function mineShard(run: RunContext): Promise<string> {
  const { index, count } = run.job.job.data.shard!;
  const queries = (await run.roles()).encoder.filter((_, i) => i % count === index);
  const replica = await run.replica();
  const { searcher } = await run.release(run.state.base);
  const random = seededRandom(run.settings.seed + index);

  const mined: MinedQuery[] = [];
  const range = { from: index / count, to: (index + 1) / count };
  for await (const query of run.retrieve(searcher, queries, {
    ...range,
    include: ({ grades }) => positivesOf(grades),
  })) {
    const chunkOf = async (id: string): Promise<Chunk> => {
      const [{ chunks }] = await searcher.parts.dense!.index.features(query.vector, [id]);
      return [id, maxBy([...chunks.keys()], (chunk) => chunks[chunk].cosine)];
    };
    const entries = await replica.entries(idsOf(query.candidates.dense.union));
    const options = { ...run.settings, random, identitiesOf: identitiesIn(entries) };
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
  return putJson(run.store.artifacts, mined);
}
