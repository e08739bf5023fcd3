import * as fc from 'fast-check';
import { afterAll } from 'vitest';
import { removeFolders } from './files';

fc.configureGlobal({ seed: 2027 });
for (const name of [
  'TANDEM_URL',
  'TANDEM_API_KEY',
  'TANDEM_ARTIFACTS',
  'TANDEM_LLM_URL',
  'DATABASE_URL',
  'REDIS_URL',
  'OPENSEARCH_URL',
]) {
  delete process.env[name];
}
afterAll(removeFolders);
