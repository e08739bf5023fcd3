import { decodeSegment, NeighbourGraph } from '@tandem/dense';
import type { JobContext } from './job-context';

type Context = Pick<JobContext, 'store' | 'report'>;

/** Up to this many vectors, an exact scan takes about ten milliseconds. */
export const EXACT_ROWS = Number(process.env.TANDEM_EXACT_ROWS) || 100_000;
/** The vectors that a graph lacks are scanned, so it is extended only once they are this share of it. */
const STALE_SHARE = 0.1;

/** Stores an approximate index over some segments, which must have a row. It extends `saved`, one over their first rows. */
export async function graphOver(
  context: Context,
  segments: readonly string[],
  saved?: Uint8Array,
): Promise<{ artifact: string; rows: number }> {
  const { artifacts } = context.store;
  let graph: NeighbourGraph | undefined;
  let rows = 0;
  for (const artifact of segments) {
    await context.report({ step: 'embed', fraction: 1, detail: 'building the approximate index' });
    const { spans, vectors } = decodeSegment(await artifacts.get(artifact));
    const count = spans.length / 2;
    if (count === 0) continue;
    const width = vectors.length / count;
    graph ??= NeighbourGraph.open(width, saved);
    // After a merge, the saved graph may end in the middle of a segment.
    graph.append(vectors.subarray((graph.rows - rows) * width));
    rows += count;
  }
  return { artifact: await artifacts.put(graph!.save()), rows };
}

/** Builds or extends the approximate index of a vector space that is large enough to need one. */
export async function extendGraph(context: Context, spaceId: number): Promise<void> {
  const { artifacts, spaces } = context.store;
  const space = await spaces.get(spaceId);
  if (space.rowCount <= Math.max(EXACT_ROWS, space.graphRows * (1 + STALE_SHARE))) return;
  const stored = await spaces.vectorsAfter(space, 0);
  if (stored.generation !== space.generation) return;
  const saved = stored.graph ? await artifacts.get(stored.graph).catch(() => undefined) : undefined;
  const { artifact, rows } = await graphOver(context, stored.segments, saved);
  await spaces.saveGraph(space, artifact, rows);
}
