import { decodeSegment, NeighbourGraph } from '@tandem/dense';
import type { JobContext } from './job-context';

/** Up to this many vectors, an exact scan takes about ten milliseconds. */
const EXACT_ROWS = Number(process.env.TANDEM_EXACT_ROWS) || 100_000;
/** The vectors that a graph lacks are scanned, so it is extended only once they are this share of it. */
const STALE_SHARE = 0.1;

/** Builds or extends the approximate index of a vector space that is large enough to need one. */
export async function extendGraph(context: JobContext, spaceId: number): Promise<void> {
  const { artifacts, spaces } = context.store;
  const { collectionId, fingerprint, rowCount, graphRows } = await spaces.get(spaceId);
  if (rowCount <= Math.max(EXACT_ROWS, graphRows * (1 + STALE_SHARE))) return;
  const stored = await spaces.vectorsAfter(collectionId, fingerprint, 0);
  const saved = stored.graph ? await artifacts.get(stored.graph).catch(() => undefined) : undefined;
  let graph: NeighbourGraph | undefined;
  let rows = 0;
  for (const artifact of stored.segments) {
    await context.report({ step: 'embed', fraction: 1, detail: 'building the approximate index' });
    const { spans, vectors } = decodeSegment(await artifacts.get(artifact));
    const count = spans.length / 2;
    if (count === 0) continue;
    graph ??= NeighbourGraph.open(vectors.length / count, saved);
    if ((rows += count) > graph.rows) graph.append(vectors);
  }
  await spaces.saveGraph(spaceId, await artifacts.put(graph!.save()), rows);
}
