import { alone } from './fusers';
import type { MethodModule } from './method';

/** Keyword search alone, by BM25F. */
export const bm25Method: MethodModule = {
  needsEncoder: false,
  load: async () => ({ fuse: (retrieval) => alone('lexical', retrieval.lexicalTop()) }),
};
