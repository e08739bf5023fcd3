import { byRank, type Change, type Scored } from '@tandem/contracts';
import { VectorIndex } from '@tandem/dense';
import type { DenseIndex } from '@tandem/search';
import { denseQuery, denseScoring } from '../exact-scoring';
import { slotKeys } from '../stored-vectors';
import { best, idsIn } from './cluster';
import { filterQuery } from './values';
import type { RemoteVectors } from './vectors';

/** How many documents the graph is asked for, for each hit. */
const OVERSAMPLING = 1.2;
const MIN_EXPLORED = 200;
/** The vectors of the latest nominees are kept, since a search reads them several times. */
const MAX_HELD_ROWS = 4096;

/** OpenSearch nominates by each of a document's texts. Tandem scores the nominees exactly. */
export function remoteDenseIndex(
  vectors: RemoteVectors,
  changesOf: (ids: readonly string[]) => Promise<Change[]>,
): DenseIndex {
  const { encoder, width, slots } = vectors;
  const blank = (): { index: VectorIndex; keys: Set<string>; rows: number; version: string } => ({
    index: new VectorIndex(width),
    keys: new Set(),
    rows: 0,
    version: vectors.version,
  });
  let latest = blank();
  const shared = denseScoring(vectors.documents.fields.length, async (ids) => {
    const held = (latest = latest.version === vectors.version && latest.rows < MAX_HELD_ROWS ? latest : blank());
    const changes = await changesOf(ids);
    const lacking = changes
      .flatMap((change) => slotKeys(encoder, change.textKeys))
      .filter((key) => !held.keys.has(key));
    for (const [key, segment] of await vectors.texts(lacking)) {
      held.keys.add(key);
      held.rows += segment.counts[0];
      held.index.addVectors(segment);
    }
    for (const change of changes) held.index.set(change.id, slotKeys(encoder, change.textKeys));
    return held.index;
  });
  return {
    ...shared,
    async topK(queries, k, options) {
      const size = Math.ceil(OVERSAMPLING * k);
      const filter = options.filter && filterQuery(options.filter);
      const lists: Scored[][] = [];
      for (const vector of queries) {
        const nearest = { vector: [...vector], k: Math.max(size, MIN_EXPLORED), filter };
        const answers = await vectors.index.search(
          denseQuery(vector, options)
            .aggregate.slots.filter((slot) => slot < slots)
            .map((slot) =>
              best(size, {
                nested: { path: `slot${slot}`, score_mode: 'max', query: { knn: { [`slot${slot}.vector`]: nearest } } },
              }),
            ),
        );
        const [scored] = await shared.scores([vector], [[...new Set(answers.flatMap(idsIn))]], options);
        lists.push(scored.sort(byRank).slice(0, k));
      }
      return lists;
    },
  };
}
