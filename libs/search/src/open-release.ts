import type { Artifacts, EncoderSpec, ReleaseSpec } from '@tandem/contracts';
import { borrowEncoder, decodeMixer, type Encoder } from '@tandem/dense';
import { ReleaseMethods } from './methods/release-methods';
import type { MethodTable } from './methods/table';
import type { Replica } from './replica';
import type { Parts } from './retrieval';
import { Searcher } from './searcher';

export interface OpenRelease {
  searcher: Searcher;
  close(): Promise<void>;
}

async function loadMixers(artifacts: Artifacts, { fieldMixers }: ReleaseSpec): Promise<Parts['mixers']> {
  return (
    fieldMixers && {
      linear: decodeMixer(await artifacts.get(fieldMixers.linear)),
      attention: decodeMixer(await artifacts.get(fieldMixers.attention)),
    }
  );
}

/** Loads a release's models and vectors. Its searcher follows the replica until it is closed. */
export async function openRelease(
  replica: Pick<Replica, 'documents' | 'lexical' | 'followVectors'>,
  artifacts: Artifacts,
  spec: ReleaseSpec,
  reranker?: Parts['reranker'],
  methodTable?: MethodTable,
): Promise<OpenRelease> {
  const closers: (() => unknown)[] = [];
  const close = async (): Promise<void> => void (await Promise.all(closers.splice(0).map((each) => each())));
  const openEncoder = async (encoderSpec: EncoderSpec): Promise<Encoder> => {
    const loan = await borrowEncoder(artifacts, encoderSpec);
    closers.push(() => loan.giveBack());
    return loan.encoder;
  };
  const openDense = async (encoderSpec: EncoderSpec): Promise<Parts['dense']> => {
    const encoder = await openEncoder(encoderSpec);
    const vectors = await replica.followVectors(encoderSpec, encoder.width);
    closers.push(() => vectors.close());
    return { encoder, index: vectors.index };
  };
  try {
    const searcher = new Searcher(spec, {
      documents: replica.documents,
      lexical: replica.lexical,
      dense: spec.encoder ? await openDense(spec.encoder) : undefined,
      mixers: await loadMixers(artifacts, spec),
      methods: await ReleaseMethods.load({ spec, artifacts, openEncoder }, methodTable),
      reranker,
    });
    return { searcher, close };
  } catch (error) {
    await close();
    throw error;
  }
}
