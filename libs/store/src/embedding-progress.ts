import { setTimeout as sleep } from 'node:timers/promises';
import { type IndexSpec, TandemError } from '@tandem/contracts';
import type { Collection } from './collections';
import type { Store } from './store';

const POLL_MS = 200;

export interface EmbeddingProgress {
  done: number;
  total: number;
  /** Without a trainer, the count stands still. */
  hasTrainer: boolean;
}

/**
 * Asks trainers for a release's vectors, if it has a model, and yields the count of texts until all are there.
 * With `needsTrainer` it fails when texts are left and no trainer is running, where it would otherwise wait for one.
 */
export async function* embeddingProgress(
  { spaces, trainers }: Store,
  collection: Collection,
  spec: IndexSpec,
  signal?: AbortSignal,
  { needsTrainer = false } = {},
): AsyncGenerator<EmbeddingProgress> {
  if (!spec.encoder) return;
  const start = await spaces.want(collection.id, spec, collection.seq);
  if (start.embeddedSeq >= collection.seq) return;
  let before = await spaces.embeddedCount(start.id);
  const total = (await spaces.missing(start)).length;
  for (let [last, done] = [start, 0]; ; await sleep(POLL_MS, undefined, { signal })) {
    const space = await spaces.get(start.id);
    // A subscriber would take an internal error for a passing one, and ask again for ever.
    if (space.error) throw new TandemError('PRECONDITION_FAILED', `Embedding failed: ${space.error}`);
    if (space.generation !== last.generation) {
      done = Math.max(0, total - (await spaces.missing(space)).length);
      before = (await spaces.embeddedCount(space.id)) - done;
    } else if (space.segmentCount > last.segmentCount) {
      done = Math.min(total, (await spaces.embeddedCount(space.id)) - before);
    }
    last = space;
    const hasTrainer = (await trainers.list()).length > 0;
    yield { done, total, hasTrainer };
    if (space.embeddedSeq >= collection.seq) return;
    if (hasTrainer) continue;
    // Deletes, and edits that change no text, leave a trainer nothing to embed.
    if (done === total && !space.isDamaged && (await spaces.missing(space)).length === 0) return;
    if (needsTrainer) {
      const message = `Some documents of "${collection.name}" have no vectors for this release yet, and no trainer is running to make them. Start one with tandem train-worker, and try again.`;
      throw new TandemError('PRECONDITION_FAILED', message);
    }
  }
}

export async function awaitVectors(...request: Parameters<typeof embeddingProgress>): Promise<void> {
  const progress = embeddingProgress(...request);
  while (!(await progress.next()).done);
}
