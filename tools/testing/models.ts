import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  CHECKPOINT_DOWNLOAD,
  folderFiles,
  loadCheckpoint,
  readConfig,
  type Weights,
  writeSafetensors,
} from '@tandem/dense';
import { downloadModel } from '@tandem/hub';
import { folderWith } from './files';
import { randomWeights } from './random-weights';

export const MINI_LM = 'sentence-transformers/all-MiniLM-L6-v2';
export const SPECIAL_TOKENS = ['[CLS]', '[PAD]', '[SEP]', '[UNK]'];

export function pretrainedFolder(id: string): Promise<string> {
  return downloadModel(id, CHECKPOINT_DOWNLOAD);
}

export async function checkpointIn(folder: string) {
  return loadCheckpoint(await folderFiles(folder));
}

function wordTokenizer(words: string[]): object {
  const mark = (id: string) => ({ SpecialToken: { id, type_id: 0 } });
  const single = [mark('[CLS]'), { Sequence: { id: 'A', type_id: 0 } }, mark('[SEP]')];
  const special = (id: string) => ({ id, ids: [SPECIAL_TOKENS.indexOf(id)], tokens: [id] });
  return {
    version: '1.0',
    added_tokens: [],
    normalizer: { type: 'Lowercase' },
    pre_tokenizer: { type: 'Whitespace' },
    post_processor: {
      type: 'TemplateProcessing',
      single,
      pair: [...single, { Sequence: { id: 'B', type_id: 1 } }],
      special_tokens: { '[CLS]': special('[CLS]'), '[SEP]': special('[SEP]') },
    },
    model: {
      type: 'WordLevel',
      unk_token: '[UNK]',
      vocab: Object.fromEntries([...SPECIAL_TOKENS, ...words].map((word, id) => [word, id])),
    },
  };
}

interface TinyModel {
  words: string[];
  family?: string;
  pooling?: string;
  prompts?: Record<string, string>;
  /** Changes the seeded weights before they are written. */
  plant?: (weights: Weights) => void;
}

/** A two-layer encoder with seeded weights and a token for each word, as a sentence-transformers folder. */
export async function tinyModel({ words, family = 'bert', pooling = 'mean_tokens', prompts = {}, plant }: TinyModel) {
  const shape = { num_hidden_layers: 2, num_attention_heads: 4, hidden_size: 32, intermediate_size: 64 };
  const tokens = SPECIAL_TOKENS.length + words.length;
  const files = {
    'config.json': {
      model_type: family,
      hidden_act: 'gelu',
      vocab_size: tokens,
      max_position_embeddings: 66,
      pad_token_id: 1,
      ...shape,
    },
    'tokenizer.json': wordTokenizer(words),
    'tokenizer_config.json': {
      tokenizer_class: 'PreTrainedTokenizerFast',
      pad_token: '[PAD]',
      model_input_names: ['input_ids', 'attention_mask'],
    },
    'sentence_bert_config.json': { max_seq_length: 32 },
    'config_sentence_transformers.json': { prompts },
    'modules.json': [
      { idx: 0, name: '0', path: '', type: 'sentence_transformers.models.Transformer' },
      { idx: 1, name: '1', path: '1_Pooling', type: 'sentence_transformers.models.Pooling' },
    ],
    '1_Pooling/config.json': {
      word_embedding_dimension: 32,
      pooling_mode_mean_tokens: false,
      [`pooling_mode_${pooling}`]: true,
    },
  };
  const folder = folderWith(
    Object.fromEntries(Object.entries(files).map(([path, json]) => [path, JSON.stringify(json)])),
  );
  const weights = randomWeights(await readConfig(await folderFiles(folder)), { tokens, positions: 66 });
  plant?.(weights);
  writeFileSync(join(folder, 'model.safetensors'), writeSafetensors(weights));
  return folder;
}
