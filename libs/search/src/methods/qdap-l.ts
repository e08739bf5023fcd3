import { artifactKeySchema, encoderSpecSchema } from '@tandem/contracts';
import { decodePredictor } from '@tandem/qdap/serving';
import { once } from '@tandem/runtime';
import { z } from 'zod';
import type { MethodModule } from './method';
import { byPredictedAlpha } from './qdap-s';

const schema = z.object({ head: artifactKeySchema, encoder: encoderSpecSchema });
export type QdapLState = z.infer<typeof schema>;

/** QDAP-L: a second encoder, under its own head, predicts the alpha. */
export const qdapLMethod: MethodModule<QdapLState> = {
  needsEncoder: true,
  state: { schema },
  async load(state, release) {
    const predictor = decodePredictor(await release.artifacts.get(state.head));
    // The encoder takes a second to load and much memory to hold, and most releases never use it.
    const encoder = once(() => release.openEncoder(state.encoder));
    return {
      preload: encoder,
      fuse: async (retrieval) =>
        byPredictedAlpha(retrieval, predictor, (await encoder()).embedQueries(retrieval.texts)),
    };
  },
};
