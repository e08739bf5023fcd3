import { readdir, readFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { ReadFile } from './config';
import { holdsWeights } from './weight-files';

const CHECKPOINT_FILE =
  /^(vocab\.txt|sentencepiece\.bpe\.model|(config|config_sentence_transformers|modules|sentence_bert_config|special_tokens_map|added_tokens|tokenizer|tokenizer_config|\d+_Pooling\/config)\.json)$/;

/** Whether Tandem or sentence-transformers reads this path. Repositories also hold the weights in other formats. */
export function isCheckpointFile(path: string): boolean {
  return holdsWeights(path) || CHECKPOINT_FILE.test(path);
}

export async function listCheckpointFolder(folder: string): Promise<string[]> {
  const paths = await readdir(folder, { recursive: true });
  return paths.map((path) => path.replaceAll(sep, '/')).filter(isCheckpointFile);
}

export async function folderFiles(folder: string): Promise<ReadFile> {
  const paths = await listCheckpointFolder(folder);
  return async (path) => (paths.includes(path) ? readFile(join(folder, path)) : undefined);
}
