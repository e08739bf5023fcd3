import { z } from 'zod';
import { collectionSettingsSchema, type ReleaseSpec } from './release';
import { runSettingsSchema } from './run';

/** The part of a release that decides its index. */
export type IndexSpec = Pick<ReleaseSpec, 'lexical' | 'encoder'>;

const { fields, language, model } = collectionSettingsSchema.shape;

/** Whatever is left out stays as the live release has it. */
export const configureSettingsSchema = z.strictObject({
  fields,
  language,
  model,
  promote: runSettingsSchema.shape.promote,
});
export type ConfigureSettings = z.infer<typeof configureSettingsSchema>;

/** How a release with another index differs from the one that it was made from. */
export interface IndexChange {
  changes: { setting: 'fields' | 'language' | 'model' | 'analysis'; from: string; to: string }[];
  /** What had been fitted to the old index, and does not suit the new one. */
  dropped: string[];
  /** The texts that the new index lacked vectors for: how many were embedded, and how many another index had. */
  texts?: { embedded: number; reused: number };
}

/** What a configure run is to build. It is fixed when the run is queued. */
export interface ConfigurePlan extends IndexChange {
  baseRelease: number;
  spec: ReleaseSpec;
}
