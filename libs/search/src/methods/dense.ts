import { alone } from './fusers';
import type { MethodModule } from './method';

/** The encoder alone, by cosine. */
export const denseMethod: MethodModule = {
  needsEncoder: true,
  load: async () => ({ fuse: (retrieval) => alone('dense', retrieval.denseTop()) }),
};
