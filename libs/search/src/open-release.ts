import type { Artifacts, EncoderSpec, ReleaseSpec } from '@tandem/contracts';
import { borrowEncoder, decodeMixer, type Encoder } from '@tandem/dense';
import { decodePredictor } from '@tandem/qdap/serving';
import { decodeRanker, JudgmentMemory, type Ranker } from '@tandem/ranker';
import { once } from '@tandem/runtime';
import { featureNames } from './ranker-inputs';
import type { Replica } from './replica';
import type { Parts } from './retrieval';
import { Searcher } from './searcher';

export interface OpenRelease {
  searcher: Searcher;
  close(): Promise<void>;
}

async function loadRanker(artifacts: Artifacts, spec: ReleaseSpec): Promise<Ranker> {
  const { model, memory } = spec.ranker!;
  const remembered = memory ? JudgmentMemory.decode(await artifacts.get(memory)) : undefined;
  return decodeRanker(await artifacts.get(model), featureNames(spec).all, remembered);
}

/** Loads a release's models and vectors. Its searcher follows the replica until it is closed. */
export async function openRelease(
  replica: Replica,
  artifacts: Artifacts,
  spec: ReleaseSpec,
  reranker?: Parts['reranker'],
): Promise<OpenRelease> {
  const parts: Parts = { documents: replica.documents, lexical: replica.lexical, reranker };
  const closers: (() => unknown)[] = [];
  const close = async (): Promise<void> => void (await Promise.all(closers.splice(0).map((each) => each())));
  const openEncoder = async (encoderSpec: EncoderSpec): Promise<Encoder> => {
    const loan = await borrowEncoder(artifacts, encoderSpec);
    closers.push(() => loan.giveBack());
    return loan.encoder;
  };
  const { fieldMixers, qdapS, qdapL } = spec;
  try {
    if (spec.encoder) {
      const encoder = await openEncoder(spec.encoder);
      const vectors = await replica.followVectors(spec.encoder, encoder.width);
      closers.push(() => vectors.close());
      parts.dense = { encoder, index: vectors.index };
    }
    if (fieldMixers) {
      parts.mixers = {
        linear: decodeMixer(await artifacts.get(fieldMixers.linear)),
        attention: decodeMixer(await artifacts.get(fieldMixers.attention)),
      };
    }
    if (spec.ranker) parts.ranker = await loadRanker(artifacts, spec);
    if (qdapS) parts.qdapS = decodePredictor(await artifacts.get(qdapS.head));
    if (qdapL) {
      // A second encoder is a second to load and a model to hold, so it waits for a query unless it is the release's method.
      const encoder = once(() => openEncoder(qdapL.encoder));
      parts.qdapL = { predictor: decodePredictor(await artifacts.get(qdapL.head)), encoder };
      if (spec.method === 'qdap-l') await encoder();
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { searcher: new Searcher(spec, parts), close };
}
