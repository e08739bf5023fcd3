// Remakes the fixtures that the tests compare with. PYTHON names an interpreter that has sentence-transformers.
import { execFileSync } from 'node:child_process';
import { MINI_LM, pretrainedFolder, removeFolders, tinyModel } from '@tandem/testing';

const MODELS = [
  MINI_LM,
  'intfloat/e5-small-v2',
  'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2',
  'cross-encoder/ms-marco-MiniLM-L6-v2',
];
const tiny = {
  words: 'the roof vent is stuck water ask about'.split(' '),
  family: 'xlm-roberta',
  pooling: 'cls_token',
  prompts: { query: 'ask about ' },
};

const folders = Object.fromEntries(await Promise.all(MODELS.map(async (id) => [id, await pretrainedFolder(id)])));
const job = JSON.stringify({ folders: { ...folders, tiny: await tinyModel(tiny) }, tiny });
execFileSync(process.env.PYTHON ?? 'python3', ['tools/reference/fixtures.py', job], { stdio: 'inherit' });
removeFolders();
