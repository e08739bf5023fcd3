import { createHash } from 'node:crypto';
import type { Artifacts, CheckpointFiles, EncoderSpec } from '@tandem/contracts';
import { weightShapes } from '../architecture';
import { Tokenizer } from '../tokenizer';
import { type EncoderConfig, readConfig, type ReadFile, required, unsupported } from './config';
import { readSafetensors, type Weights, writeSafetensors } from './safetensors';
import { holdsWeights, weightFiles, WEIGHTS_FILE } from './weight-files';

export interface Checkpoint {
  config: EncoderConfig;
  tokenizer: Tokenizer;
  weights: Weights;
}

/** Models saved with a task head nest the encoder, and the first BERTs name their gains differently. */
function plainName(name: string): string {
  return name
    .replace(/^(bert|roberta)\./, '')
    .replace(/\.gamma$/, '.weight')
    .replace(/\.beta$/, '.bias');
}

/** Reads each file of weights with `parse`, and checks that together they hold what the encoder needs. */
export async function readWeights<T extends { shape: number[] }>(
  read: ReadFile,
  config: EncoderConfig,
  parse: (bytes: Uint8Array, path: string) => Record<string, T>,
): Promise<Record<string, T>> {
  const weights: Record<string, T> = {};
  for await (const { path, bytes } of weightFiles(read))
    for (const [name, tensor] of Object.entries(parse(bytes, path))) weights[plainName(name)] = tensor;
  for (const [name, shape] of Object.entries(weightShapes(config))) {
    if (!weights[name]) throw unsupported(`${WEIGHTS_FILE} has no ${name}.`);
    if (shape.some((length, axis) => length !== undefined && length !== weights[name].shape[axis])) {
      throw unsupported(`${name} in ${WEIGHTS_FILE} does not have the shape that config.json gives.`);
    }
  }
  return weights;
}

export async function loadCheckpoint(read: ReadFile): Promise<Checkpoint> {
  const config = await readConfig(read);
  const tokenizer = await Tokenizer.parse(await required(read, 'tokenizer.json'), config);
  return { config, tokenizer, weights: await readWeights(read, config, readSafetensors) };
}

export function storedFiles(artifacts: Artifacts, files: CheckpointFiles): ReadFile {
  return async (path) => (Object.hasOwn(files, path) ? artifacts.get(files[path]) : undefined);
}

/** The files hold the weights, pooling and prefixes, so their hashes cover all of those. */
export function encoderSpec(spec: Omit<EncoderSpec, 'fingerprint'>): EncoderSpec {
  const identity = JSON.stringify([Object.entries(spec.files).sort(), spec.precision, spec.maxChunks]);
  return { ...spec, fingerprint: createHash('sha256').update(identity).digest('hex') };
}

/** Stores new weights for an encoder. Its other files are shared with the original. */
export async function storeWeights(artifacts: Artifacts, base: EncoderSpec, weights: Weights): Promise<EncoderSpec> {
  const key = await artifacts.put(writeSafetensors(weights));
  const others = Object.entries(base.files).filter(([path]) => !holdsWeights(path));
  return encoderSpec({ ...base, files: { ...Object.fromEntries(others), [WEIGHTS_FILE]: key } });
}
