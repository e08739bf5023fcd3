import { setTimeout as sleep } from 'node:timers/promises';
import { type EncoderSpec, TandemError } from '@tandem/contracts';
import type { Collection } from './collections';
import type { Store } from './store';

const POLL_MS = 200;

export interface EmbeddingProgress {
  done: number;
  total: number;
}

/** Asks trainers for the collection's vectors under an encoder, and yields the count of texts until all are there. */
export async function* embeddingProgress(
  { spaces }: Store,
  collection: Collection,
  encoder: EncoderSpec,
  signal?: AbortSignal,
): AsyncGenerator<EmbeddingProgress> {
  const start = await spaces.want(collection.id, encoder, collection.seq);
  if (start.embeddedSeq >= collection.seq) return;
  const before = await spaces.embeddedCount(start.id);
  const total = (await spaces.missing(start)).length;
  let [segments, done] = [start.segmentCount, 0];
  for (;;) {
    const space = await spaces.get(start.id);
    // A subscriber would take an internal error for a passing one, and ask again for ever.
    if (space.error) throw new TandemError('PRECONDITION_FAILED', `Embedding failed: ${space.error}`);
    if (space.segmentCount > segments) done = Math.min(total, (await spaces.embeddedCount(space.id)) - before);
    segments = space.segmentCount;
    yield { done, total };
    if (space.embeddedSeq >= collection.seq) return;
    await sleep(POLL_MS, undefined, { signal });
  }
}

export async function awaitVectors(...request: Parameters<typeof embeddingProgress>): Promise<void> {
  const progress = embeddingProgress(...request);
  while (!(await progress.next()).done);
}
