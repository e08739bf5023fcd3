// Keeps a vector space in step with the live documents: few files, and few vectors of texts that are gone.
import { isDamage } from '@tandem/contracts';
import { decodeSegment, encodeSegment, joinSegments, textsOf, type VectorSegment } from '@tandem/dense';
import { sum } from '@tandem/lists';
import { logFailure } from '@tandem/runtime';
import type { NewSegment, Store, StoredSegment, VectorSpace } from '@tandem/store';
import type { JobContext } from './job-context';
import { EXACT_ROWS, graphOver } from './neighbour-graph';

type Context = Pick<JobContext, 'store' | 'report' | 'signal'>;

/** Segments of fewer rows than this are merged, once this many follow one another. */
const SMALL = { rows: 256, inARow: 8 };
/** A space is rewritten once its dead rows are this many, and this share of all. So each dead row pays for two live ones. */
const DEAD = { rows: 32, share: 1 / 3 };
const ROWS_PER_REWRITTEN_SEGMENT = 1024;
/** Finding the dead rows reads every document's keys, so the next look waits many times as long as the last one took. */
const PAUSE = { leastMs: 1000, factor: 50, afterFailureMs: 600_000 };

/** Undefined for a segment that is damaged. */
export async function readSegment(
  { artifacts }: Store,
  { artifact }: StoredSegment,
): Promise<VectorSegment | undefined> {
  try {
    return decodeSegment(await artifacts.get(artifact));
  } catch (error) {
    if (isDamage(error)) return undefined;
    throw error;
  }
}

/**
 * Writes the space anew, without the `dead` texts and whatever is damaged. `seq` is a write from before they were found:
 * a later one may have brought a dead text back, so later documents are looked at again. Nothing shows until the last step.
 */
async function rewrite(context: Context, space: VectorSpace, dead: Map<string, number>, seq: number): Promise<boolean> {
  const { store } = context;
  const [segments, texts, seen]: [NewSegment[], VectorSegment[], Set<string>] = [[], [], new Set()];
  let [rows, isWhole] = [0, true];
  const flush = async (): Promise<void> => {
    const segment = joinSegments(texts.splice(0));
    const artifact = await store.artifacts.put(encodeSegment(segment));
    segments.push({ artifact, keys: segment.keys, counts: segment.counts });
  };
  for (const stored of await store.spaces.segments.list(space.id)) {
    await context.report({ step: 'embed', fraction: 0, detail: 'rewriting the vectors' });
    const segment = await readSegment(store, stored);
    isWhole &&= segment !== undefined;
    for (const text of segment ? textsOf(segment) : []) {
      const [key] = text.keys;
      if (dead.has(key) || seen.has(key)) continue;
      seen.add(key);
      // A copy, since a view would keep the whole of a mostly dead segment in memory.
      texts.push({ ...text, vectors: text.vectors.slice() });
      if ((rows += text.counts[0]) >= (segments.length + 1) * ROWS_PER_REWRITTEN_SEGMENT) await flush();
    }
  }
  if (texts.length) await flush();
  const artifacts = segments.map(({ artifact }) => artifact);
  const graph = rows > EXACT_ROWS ? (await graphOver(context, artifacts)).artifact : null;
  return store.spaces.segments.replace(space, { segments, graph, wholeSeq: isWhole ? seq : 0 });
}

/** Merges each run of small segments. Every row keeps its place, so the graph and the replicas stay as they are. */
async function mergeSmallSegments({ store, signal }: Context, space: VectorSpace): Promise<void> {
  const read = async ({ artifact }: StoredSegment): Promise<VectorSegment> =>
    decodeSegment(await store.artifacts.get(artifact));
  let [run, endRow] = [[] as StoredSegment[], 0];
  const rowsOfRun = (): number => sum(run.map(({ rows }) => rows!));
  const endRun = async (): Promise<void> => {
    if (run.length >= SMALL.inARow) {
      const parts = [];
      for (const part of run) parts.push(await read(part));
      const merged = { ...joinSegments(parts), firstRow: endRow - rowsOfRun() };
      await store.spaces.segments.merge(space, run, await store.artifacts.put(encodeSegment(merged)));
    }
    run = [];
  };
  for (const segment of await store.spaces.segments.list(space.id)) {
    signal.throwIfAborted();
    if (segment.rows === null)
      await store.spaces.segments.saveRows(segment, (segment.rows = sum((await read(segment)).counts)));
    if (segment.rows >= SMALL.rows || rowsOfRun() >= SMALL.rows * SMALL.inARow) await endRun();
    if (segment.rows < SMALL.rows) run.push(segment);
    endRow += segment.rows;
  }
  await endRun();
}

function isWasteful(dead: number, all: number): boolean {
  return dead === all || dead >= Math.max(DEAD.rows, DEAD.share * all);
}

/** A failure is logged and tried again later. It must not keep new documents from being embedded. */
export async function compactVectors(context: Context, spaceId: number): Promise<void> {
  const { collections, spaces } = context.store;
  const space = await spaces.get(spaceId);
  const { seq } = await collections.get(space.collectionId);
  try {
    const startMs = performance.now();
    const dead = await spaces.segments.deadTexts(space);
    const pauseMs = Math.max(PAUSE.leastMs, PAUSE.factor * (performance.now() - startMs));
    // A text that an earlier Tandem embedded counts as one row, however many it has, so texts are counted too.
    const isDue =
      dead.size > 0 &&
      (isWasteful(sum(dead.values()), space.rowCount) || isWasteful(dead.size, await spaces.embeddedCount(spaceId)));
    let isDone = true;
    if (isDue) isDone = await rewrite(context, space, dead, seq);
    else await mergeSmallSegments(context, space);
    await spaces.markChecked(spaceId, isDone ? seq : space.checkedSeq, pauseMs);
  } catch (error) {
    context.signal.throwIfAborted();
    logFailure('compact vectors')(error);
    await spaces.markChecked(spaceId, space.checkedSeq, PAUSE.afterFailureMs);
  }
}

/** Keeps what can still be read of a damaged space. The other texts are then embedded again as usual. */
export async function mendVectors(context: Context, spaceId: number): Promise<void> {
  for (let space; (space = await context.store.spaces.get(spaceId)).isDamaged;)
    await rewrite(context, space, new Map(), 0);
}
