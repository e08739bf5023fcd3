import { artifactKeySchema } from '@tandem/contracts';
import { convex } from '@tandem/fusion';
import { alphaLogits, type AlphaPredictor, decodePredictor, mostLikelyAlpha } from '@tandem/qdap/serving';
import { z } from 'zod';
import type { Retrieval } from '../retrieval';
import type { Fusion, MethodModule } from './method';

/** Mixes each query's sides by the alpha that is predicted from its vector. */
export async function byPredictedAlpha(
  retrieval: Retrieval,
  predictor: AlphaPredictor,
  inputs: Promise<Float32Array[]>,
): Promise<Fusion[]> {
  const [all, vectors] = await Promise.all([retrieval.candidates(), inputs]);
  return all.map((candidates, i) => {
    const logits = alphaLogits(predictor, vectors[i]);
    const alpha = mostLikelyAlpha(logits);
    return { blend: convex(candidates, alpha), raw: candidates, alpha, logits };
  });
}

const schema = z.object({ head: artifactKeySchema });
export type QdapSState = z.infer<typeof schema>;

/** QDAP-S (Posokhov et al., 2026): a head on the retriever's own query vector predicts the alpha. */
export const qdapSMethod: MethodModule<QdapSState> = {
  needsEncoder: true,
  state: { schema },
  async load({ head }, { artifacts }) {
    const predictor = decodePredictor(await artifacts.get(head));
    return { fuse: (retrieval) => byPredictedAlpha(retrieval, predictor, retrieval.vectors()) };
  },
};
