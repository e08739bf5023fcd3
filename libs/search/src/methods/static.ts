import type { ReleaseSpec } from '@tandem/contracts';
import { convex } from '@tandem/fusion';
import { z } from 'zod';
import { blended } from './fusers';
import type { MethodModule } from './method';

export const alphaState = { schema: z.object({ alpha: z.number() }), initial: { alpha: 0.5 } };

/** One weight for the dense side, the same for every query. */
export const staticMethod: MethodModule<{ alpha: number }> = {
  needsEncoder: true,
  options: ['alpha', 'normalisation'],
  state: alphaState,
  load: async (state) => ({
    fuse: (retrieval) => {
      const { alpha = state.alpha, normalisation } = retrieval.options;
      return blended(retrieval, (candidates) => convex(candidates, alpha, normalisation), alpha);
    },
  }),
};

/** The weight that a release's `static` gives the dense side. Without an encoder it is 0. */
export function staticAlpha({ encoder, methods }: ReleaseSpec): number {
  return encoder ? alphaState.schema.parse(methods.static ?? alphaState.initial).alpha : 0;
}
