import type { Artifacts, CheckpointFiles } from '@tandem/contracts';
import { storedFiles } from './checkpoint';
import { PROMPTS_FILE, promptsSchema, readJson, readPrefixes } from './config';

const SEARCH_INSTRUCTION = 'Represent this sentence for searching relevant passages: ';

/** Families that were trained with prefixes but state them only in their model cards. */
const CARD_PREFIXES = [
  { family: /\be5-(small|base|large)/i, query: 'query: ', document: 'passage: ' },
  { family: /\bbge-(small|base|large)-en/i, query: SEARCH_INSTRUCTION, document: '' },
];

/** Writes a known family's prefixes into a checkpoint that declares none, so that every copy of it carries them. */
export async function withKnownPrefixes(
  artifacts: Artifacts,
  name: string,
  files: CheckpointFiles,
): Promise<CheckpointFiles> {
  const read = storedFiles(artifacts, files);
  const known = CARD_PREFIXES.find(({ family }) => family.test(name));
  if (!known || Object.values(await readPrefixes(read)).some(Boolean)) return files;
  const prompts = { query: known.query, document: known.document };
  const config = { ...(await readJson(read, PROMPTS_FILE, promptsSchema)), prompts };
  return { ...files, [PROMPTS_FILE]: await artifacts.put(Buffer.from(JSON.stringify(config, null, 2))) };
}
