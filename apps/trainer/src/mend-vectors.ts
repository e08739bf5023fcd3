import { isDamage } from '@tandem/contracts';
import { decodeSegment } from '@tandem/dense';
import type { JobContext } from './job-context';

/** Keeps the segments of a space that can still be read. The texts of the others are then embedded again as usual. */
export async function mendVectors({ store: { artifacts, spaces } }: JobContext, spaceId: number): Promise<void> {
  const { collectionId, fingerprint, isDamaged } = await spaces.get(spaceId);
  if (!isDamaged) return;
  const whole = [];
  for (const artifact of (await spaces.vectorsAfter(collectionId, fingerprint, 0)).segments) {
    try {
      const { keys, spans } = decodeSegment(await artifacts.get(artifact));
      whole.push({ artifact, textKeys: keys, rows: spans.length / 2 });
    } catch (error) {
      if (!isDamage(error)) throw error;
    }
  }
  await spaces.replaceSegments(spaceId, whole);
}
