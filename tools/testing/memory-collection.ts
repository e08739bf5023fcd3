import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  type Artifacts,
  type CheckpointFiles,
  type Document,
  embeddedText,
  type EncoderSpec,
  type ReleaseSpec,
} from '@tandem/contracts';
import { borrowEncoder, encoderSpec, listCheckpointFolder } from '@tandem/dense';
import { openEngine } from '@tandem/engines';
import type { Replica } from '@tandem/search';
import { memoryArtifacts, MemorySource } from './memory-source';
import { tinyModel } from './models';

export interface MemoryCollection {
  replica: Replica;
  artifacts: Artifacts;
  /** The release that the collection starts with. */
  spec: ReleaseSpec;
  /** Puts and deletes documents, embeds the new texts, and lets the replica catch up. */
  write(documents: Document[], deletedIds?: string[]): Promise<void>;
  close(): Promise<void>;
}

interface Settings {
  fields?: string[];
  /** A checkpoint's folder, or `none`. By default, a tiny seeded model with a token for each word of the documents. */
  model?: string;
  fieldVectors?: boolean;
}

function wordsIn(documents: Document[], fields: string[]): string[] {
  const text = documents.map((document) => embeddedText(document, fields)).join(' ');
  return [...new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu))];
}

async function storeModel(artifacts: Artifacts, folder: string, fieldVectors: boolean): Promise<EncoderSpec> {
  const files: CheckpointFiles = {};
  for (const path of await listCheckpointFolder(folder))
    files[path] = await artifacts.put(await readFile(join(folder, path)));
  return encoderSpec({ name: 'tiny', files, precision: 'fp32', maxChunks: 16, fieldVectors });
}

function firstRelease(fields: string[], encoder: EncoderSpec | null): ReleaseSpec {
  return {
    version: 2,
    lexical: { language: 'en', analysis: 1, k1: 1.2, fields: fields.map((name) => ({ name, weight: 1, b: 0.75 })) },
    encoder,
    method: encoder ? 'static' : 'bm25',
    methods: {},
    aggregation: 'concat',
  };
}

/** A collection in the memory engine, ready for `openRelease`. It needs no database, download or build. */
export async function memoryCollection(
  documents: Document[],
  { fields = ['title', 'text'], model, fieldVectors = false }: Settings = {},
): Promise<MemoryCollection> {
  const artifacts = memoryArtifacts();
  const folder = model ?? (await tinyModel({ words: wordsIn(documents, fields) }));
  const encoder = folder === 'none' ? null : await storeModel(artifacts, folder, fieldVectors);
  const spec = firstRelease(fields, encoder);
  const loan = encoder && (await borrowEncoder(artifacts, encoder));
  const source = new MemorySource(artifacts, fields);
  const engine = await openEngine({}, 'test');
  const replica = await engine.open(source, spec.lexical, source.seq);
  const write: MemoryCollection['write'] = async (written, deletedIds) => {
    source.write(written, deletedIds);
    if (loan) await source.embed(encoder.fingerprint, loan.encoder);
    await replica.catchUp(source.seq);
  };
  await write(documents);
  return { replica, artifacts, spec, write, close: async () => loan?.giveBack() };
}
