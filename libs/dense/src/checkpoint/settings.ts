import { z } from 'zod';
import { PROMPTS_FILE, readConfig, type ReadFile, readJson, readModules, SENTENCE_FILE, unsupported } from './config';

const settingsSchema = z.looseObject({});

function refuse(file: string, setting: string, value: unknown, instead: string): never {
  const problem = `${file} sets ${setting} to ${JSON.stringify(value)}, which is not supported.`;
  throw unsupported(`${problem} Without that setting, in a copy of the model's folder, Tandem ${instead}.`);
}

/**
 * Refuses the settings under which sentence-transformers would rank differently from Tandem. Only a new collection's
 * model is checked: a stored one must go on encoding its queries as it encoded its documents.
 */
export async function refuseUnsupportedSettings(read: ReadFile): Promise<void> {
  const { width, maxTokens } = await readConfig(read);
  const isNormalised = (await readModules(read)).some(({ type }) => type.endsWith('.Normalize'));
  for (const file of [PROMPTS_FILE, SENTENCE_FILE]) {
    const settings = (await readJson(read, file, settingsSchema)) ?? {};
    const { truncate_dim: dimensions, similarity_fn_name: similarity } = settings;
    if (Number(dimensions ?? width) < width) refuse(file, 'truncate_dim', dimensions, `uses all ${width} dimensions`);
    // These two order vectors of length 1 as the cosine does.
    const isLikeCosine = isNormalised && (similarity === 'dot' || similarity === 'euclidean');
    if (similarity && similarity !== 'cosine' && !isLikeCosine)
      refuse(file, 'similarity_fn_name', similarity, 'ranks by cosine');
    for (const setting of ['query_length', 'document_length']) {
      if ((settings[setting] ?? maxTokens) !== maxTokens)
        refuse(file, setting, settings[setting], `reads ${maxTokens} tokens at a time`);
    }
    for (const setting of ['query_expansion', 'processing_kwargs']) {
      if (Object.keys(settings[setting] ?? {}).length) refuse(file, setting, settings[setting], 'tokenises as usual');
    }
  }
}
