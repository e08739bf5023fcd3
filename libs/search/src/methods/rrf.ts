import { rrf } from '@tandem/fusion';
import { blendedByTops } from './fusers';
import type { MethodModule } from './method';

/** Reciprocal rank fusion. */
export const rrfMethod: MethodModule = {
  needsEncoder: true,
  load: async () => ({ fuse: (retrieval) => blendedByTops(retrieval, rrf) }),
};
