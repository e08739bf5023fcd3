import { messageOf, TandemError } from '@tandem/contracts';
import { z } from 'zod';

/** Reads a file of a checkpoint by its path in the folder. A missing file is undefined. */
export type ReadFile = (path: string) => Promise<Uint8Array | undefined>;

export interface EncoderConfig {
  layers: number;
  heads: number;
  width: number;
  innerWidth: number;
  epsilon: number;
  /** XLM-RoBERTa counts positions from after its padding index. */
  firstPosition: number;
  /** Special tokens and the prefix included. */
  maxTokens: number;
  pooling: 'mean' | 'cls';
  lowerCase: boolean;
  prefixes: { query: string; document: string };
}

export const PROMPTS_FILE = 'config_sentence_transformers.json';
export const SENTENCE_FILE = 'sentence_bert_config.json';

const familySchema = z.object({ model_type: z.string() });
const modelSchema = z.object({
  hidden_act: z.literal('gelu'),
  position_embedding_type: z.literal('absolute').optional(),
  num_hidden_layers: z.int().positive(),
  num_attention_heads: z.int().positive(),
  hidden_size: z.int().positive(),
  intermediate_size: z.int().positive(),
  max_position_embeddings: z.int().positive(),
  layer_norm_eps: z.number().default(1e-12),
  pad_token_id: z.int().nullish(),
});
const modulesSchema = z.array(z.object({ path: z.string(), type: z.string() }));
const sentenceSchema = z.object({ max_seq_length: z.int().min(8).nullish(), do_lower_case: z.boolean().optional() });
const tokenizerSchema = z.object({ model_max_length: z.number().nullish() });
const poolingSchema = z.looseObject({ pooling_mode: z.string().nullish(), include_prompt: z.boolean().default(true) });
export const promptsSchema = z.looseObject({
  prompts: z.record(z.string(), z.string()).default({}),
  default_prompt_name: z.string().nullish(),
});

export function unsupported(message: string): TandemError {
  return new TandemError('BAD_REQUEST', message);
}

export async function required(read: ReadFile, path: string): Promise<Uint8Array> {
  const bytes = await read(path);
  if (!bytes) throw unsupported(`${path} is missing.`);
  return bytes;
}

export async function readJson<T>(read: ReadFile, path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const bytes = await read(path);
  try {
    return bytes && schema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch (error) {
    const issue = error instanceof z.ZodError && error.issues[0];
    throw unsupported(
      `${path} cannot be used: ${issue ? `${issue.path.join('.')}: ${issue.message}` : messageOf(error)}`,
    );
  }
}

export async function readModules(read: ReadFile): Promise<z.infer<typeof modulesSchema>> {
  return (await readJson(read, 'modules.json', modulesSchema)) ?? [];
}

/** A plain transformers model has no modules, and is mean-pooled, as sentence-transformers does. */
async function readPooling(read: ReadFile, hasPrefix: boolean): Promise<EncoderConfig['pooling']> {
  const modules = await readModules(read);
  const other = modules.find(({ type }) => !/\.(Transformer|Pooling|Normalize)$/.test(type));
  if (other) throw unsupported(`modules.json has a ${other.type} module, which is not supported.`);
  const pooling = modules.find(({ type }) => type.endsWith('.Pooling'));
  if (!pooling) return 'mean';
  const path = `${pooling.path}/config.json`;
  const config = await readJson(read, path, poolingSchema);
  if (!config) throw unsupported(`${path} is missing.`);
  if (hasPrefix && !config.include_prompt) throw unsupported(`${path}: include_prompt false is not supported.`);
  const flags = Object.keys(config).filter((key) => key.startsWith('pooling_mode_') && config[key]);
  const mode = config.pooling_mode ?? flags.join(' + ').replaceAll('pooling_mode_', '');
  if (mode === 'mean' || mode === 'mean_tokens') return 'mean';
  if (mode === 'cls' || mode === 'cls_token') return 'cls';
  throw unsupported(`${path} pools by "${mode}". Only mean and CLS pooling are supported.`);
}

export async function readPrefixes(read: ReadFile): Promise<EncoderConfig['prefixes']> {
  const { prompts, default_prompt_name } = (await readJson(read, PROMPTS_FILE, promptsSchema)) ?? { prompts: {} };
  const fallback = (default_prompt_name && prompts[default_prompt_name]) || '';
  return {
    query: prompts.query || fallback,
    document: prompts.document || prompts.passage || prompts.corpus || fallback,
  };
}

export async function readConfig(read: ReadFile): Promise<EncoderConfig> {
  const family = (await readJson(read, 'config.json', familySchema))?.model_type;
  if (!family) throw unsupported('config.json is missing.');
  if (family !== 'bert' && family !== 'xlm-roberta') {
    throw unsupported(`the "${family}" architecture is not supported. Tandem runs bert and xlm-roberta encoders.`);
  }
  const model = (await readJson(read, 'config.json', modelSchema))!;
  const sentence = await readJson(read, SENTENCE_FILE, sentenceSchema);
  const tokenizer = await readJson(read, 'tokenizer_config.json', tokenizerSchema);
  const prefixes = await readPrefixes(read);
  const firstPosition = family === 'bert' ? 0 : (model.pad_token_id ?? 1) + 1;
  const statedLimit = sentence?.max_seq_length ?? tokenizer?.model_max_length ?? Infinity;
  return {
    layers: model.num_hidden_layers,
    heads: model.num_attention_heads,
    width: model.hidden_size,
    innerWidth: model.intermediate_size,
    epsilon: model.layer_norm_eps,
    firstPosition,
    maxTokens: Math.min(statedLimit, model.max_position_embeddings - firstPosition),
    pooling: await readPooling(read, Boolean(prefixes.query || prefixes.document)),
    lowerCase: sentence?.do_lower_case ?? false,
    prefixes,
  };
}
