import { convex, leserCandidates } from '@tandem/fusion';
import { blended } from './fusers';
import type { MethodModule } from './method';
import { alphaState } from './static';

/** LeSeR (Purbey et al., 2024): the encoder's best few, scored again by a mix with BM25. */
export const leserMethod: MethodModule<{ alpha: number }> = {
  needsEncoder: true,
  options: ['alpha'],
  state: alphaState,
  load: async (state) => ({
    fuse: (retrieval) => {
      const { alpha = state.alpha } = retrieval.options;
      return blended(retrieval, (candidates) => convex(leserCandidates(candidates), alpha), alpha);
    },
  }),
};
