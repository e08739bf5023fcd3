import { type CollectionSource, type EncoderSpec, isDamage, messageOf, type StoredVectors } from '@tandem/contracts';
import { logger } from '@tandem/runtime';

/** The keys of the texts that have vectors under an encoder, by slot. */
export function slotKeys({ fieldVectors }: EncoderSpec, textKeys: string[]): string[] {
  return fieldVectors ? textKeys : textKeys.slice(0, 1);
}

/** What a reader lacks, who has a generation up to a segment's number. If the space has been written anew, that is all of it. */
export async function vectorsSince(
  source: CollectionSource,
  { fingerprint }: EncoderSpec,
  generation: number | undefined,
  number: number,
): Promise<StoredVectors> {
  const stored = await source.vectorsAfter(fingerprint, number);
  return stored.generation === generation || number === 0 ? stored : source.vectorsAfter(fingerprint, 0);
}

/** A segment or graph. One that is damaged gives undefined, and trainers are asked to make it again. */
export async function readVectors(
  source: CollectionSource,
  { fingerprint }: EncoderSpec,
  artifact: string,
  generation: number,
): Promise<Uint8Array | undefined> {
  try {
    return await source.artifacts.get(artifact);
  } catch (error) {
    if (!isDamage(error)) throw error;
    logger().warn(`Rebuilding vectors. ${messageOf(error)}`);
    await source.reportDamage(fingerprint, generation);
    return undefined;
  }
}
