import { z } from 'zod';
import { idSchema, languageSchema, storableTextSchema } from './collection';
import { LIMITS } from './limits';
import { aggregationSchema, methodSchema } from './search';

/** An artifact's key is the SHA-256 of its bytes. */
export const artifactKeySchema = z.string().regex(/^[0-9a-f]{64}$/);

/** A checkpoint: artifact keys by their path in the sentence-transformers folder. */
export const checkpointFilesSchema = z.record(z.string().regex(/^([\w-]+\/)?\w[\w.-]*$/), artifactKeySchema);
export type CheckpointFiles = z.infer<typeof checkpointFilesSchema>;

export const hubIdSchema = z
  .string()
  .max(200)
  .regex(/^(\w[\w.-]*\/)?\w[\w.-]*$/, 'must be a Hugging Face id: owner/name');
export const precisionSchema = z.enum(['fp32', 'int8']);
export type Precision = z.infer<typeof precisionSchema>;

const uploadedModelSchema = z.object({
  name: storableTextSchema.max(200),
  files: checkpointFilesSchema.refine(
    (files) => Object.keys(files).length <= LIMITS.uploadedFiles,
    `are more than ${LIMITS.uploadedFiles}`,
  ),
});

/** The settings that a collection is made with. Whatever is left out is detected or has a default. */
export const collectionSettingsSchema = z.strictObject({
  fields: z
    .array(idSchema)
    .min(1)
    .max(LIMITS.fields)
    .refine((names) => new Set(names).size === names.length, 'name a field twice')
    .optional(),
  language: languageSchema.optional(),
  /** A Hugging Face id, `none`, or an uploaded folder. */
  model: z.union([hubIdSchema, uploadedModelSchema]).optional(),
  precision: precisionSchema.optional(),
  maxChunks: z.int().min(1).max(16_384).optional(),
  /** Encodes each field separately too, from the start. A tuning run otherwise turns this on. */
  fieldVectors: z.boolean().optional(),
});
export type CollectionSettings = z.infer<typeof collectionSettingsSchema>;

export const encoderSpecSchema = z.object({
  /** The pretrained model that the checkpoint is, or descends from. */
  name: z.string(),
  files: checkpointFilesSchema,
  precision: precisionSchema,
  maxChunks: z.int(),
  /** Whether each field has vectors of its own, besides the whole text. */
  fieldVectors: z.boolean(),
  /** Equal fingerprints give equal vectors for equal text. */
  fingerprint: z.string(),
});
export type EncoderSpec = z.infer<typeof encoderSpecSchema>;

const lexicalSpecSchema = z.object({
  language: z.string(),
  /** The version of the rules that turn text into terms. */
  analysis: z.int(),
  k1: z.number(),
  fields: z.array(z.object({ name: z.string(), weight: z.number(), b: z.number() })),
});
export type LexicalSpec = z.infer<typeof lexicalSpecSchema>;

/** Everything that decides a ranking. */
export const releaseSpecSchema = z.object({
  version: z.literal(2),
  lexical: lexicalSpecSchema,
  encoder: encoderSpecSchema.nullable(),
  method: methodSchema,
  /** What each method stores, by its name. Its module in libs/search has the schema. */
  methods: z.record(z.string(), z.custom<object>()),
  aggregation: aggregationSchema,
  /** The learned field weights, as artifacts. Without them, `linear` weighs the fields alike. */
  fieldMixers: z.object({ linear: artifactKeySchema, attention: artifactKeySchema }).optional(),
  /** Lists the keys of the queries that this release, or one it descends from, learned from. */
  learnedFrom: artifactKeySchema.optional(),
});
export type ReleaseSpec = z.infer<typeof releaseSpecSchema>;

export function fieldNames({ lexical }: Pick<ReleaseSpec, 'lexical'>): string[] {
  return lexical.fields.map(({ name }) => name);
}

/** Immutable bytes by the hash of their content. */
export interface Artifacts {
  put(bytes: Uint8Array): Promise<string>;
  get(key: string): Promise<Uint8Array>;
}

export function putJson(artifacts: Artifacts, value: unknown): Promise<string> {
  return artifacts.put(new TextEncoder().encode(JSON.stringify(value)));
}

export async function getJson<T>(artifacts: Artifacts, key: string): Promise<T> {
  return JSON.parse(new TextDecoder().decode(await artifacts.get(key))) as T;
}

/** The keys of the queries that a release learned from. */
export async function learnedQueries(artifacts: Artifacts, { learnedFrom }: ReleaseSpec): Promise<Set<string>> {
  return new Set(learnedFrom ? await getJson<string[]>(artifacts, learnedFrom) : []);
}
