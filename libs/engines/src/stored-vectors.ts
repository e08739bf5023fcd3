import { type CollectionSource, type EncoderSpec, isDamage, messageOf } from '@tandem/contracts';
import { logger } from '@tandem/runtime';

/** The keys of the texts that have vectors under an encoder, by slot. */
export function slotKeys({ fieldVectors }: EncoderSpec, textKeys: string[]): string[] {
  return fieldVectors ? textKeys : textKeys.slice(0, 1);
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
