import { encodeSegment, joinSegments, textsOf, type VectorSegment } from '@tandem/dense';
import type { MissingText, VectorSpace } from '@tandem/store';
import { readSegment } from './compaction';
import type { JobContext } from './job-context';

const TEXTS_PER_SEGMENT = 1024;

/**
 * Copies into a space the vectors that it lacks and that another has: one of the same encoder, over other fields. Returns
 * the texts that are left to embed, among them any in a damaged segment.
 */
export async function copyVectors(
  context: Pick<JobContext, 'store' | 'report'>,
  space: VectorSpace,
  lacking: MissingText[],
): Promise<MissingText[]> {
  const { artifacts, spaces } = context.store;
  const holders = lacking.length ? await spaces.withSameEncoder(space) : [];
  if (holders.length === 0) return lacking;
  const missing = new Set(lacking.map(({ key }) => key));
  const texts: VectorSegment[] = [];
  const flush = async (): Promise<void> => {
    const segment = joinSegments(texts.splice(0));
    const artifact = await artifacts.put(encodeSegment(segment));
    await spaces.segments.add(space.id, { artifact, keys: segment.keys, counts: segment.counts });
  };
  for (const holder of holders) {
    const wanted = new Set(await spaces.embeddedAmong(holder, [...missing]));
    // After a rollback, the texts that are missing are the latest.
    for (const stored of (await spaces.segments.list(holder)).toReversed()) {
      if (wanted.size === 0) break;
      await context.report({ step: 'embed', fraction: 0, detail: 'copying the vectors of unchanged texts' });
      const segment = await readSegment(context.store, stored);
      for (const text of segment ? textsOf(segment) : []) {
        if (!wanted.delete(text.keys[0])) continue;
        missing.delete(text.keys[0]);
        // A view would keep the whole of its segment in memory.
        if (texts.push({ ...text, vectors: text.vectors.slice() }) === TEXTS_PER_SEGMENT) await flush();
      }
    }
  }
  if (texts.length) await flush();
  return lacking.filter(({ key }) => missing.has(key));
}
