import { Encoder, loadCheckpoint, storedFiles, storeWeights } from '@tandem/dense';
import { encodePredictor } from '@tandem/qdap';
import type { QdapLState } from '@tandem/search';
import { fitQdapL } from '../fit-qdap';
import type { Fitter } from './fitter';
import { firstFoldHead, predictedScore } from './qdap-s';

/** QDAP-L costs too much to fit for every fold, so the one that is kept has not seen the first, and is scored there. */
export const qdapLFitter: Fitter<QdapLState> = async (context) => {
  const { searcher, artifacts, random, budgetMs, report } = context;
  const retriever = searcher.spec.encoder!;
  const { fitted, held, head, temperature } = await firstFoldHead(context);
  const checkpoint = await loadCheckpoint(storedFiles(artifacts, retriever.files));
  const tokens = await checkpoint.tokenizer.queries(fitted.map(({ text }) => text));
  const { predictor, weights } = await fitQdapL({
    device: await context.device(),
    queries: fitted.map(({ curve }, i) => ({ input: tokens[i], curve })),
    checkpoint,
    head,
    temperature,
    random,
    budgetMs,
    onStep: report,
  });
  const encoder = new Encoder({ ...checkpoint, weights }, retriever);
  const vectors = await encoder.embedQueries(held.map(({ text }) => text)).finally(() => encoder.close());
  const scores = new Map(held.map((query, i) => [query, predictedScore(predictor, vectors[i], query.curve)]));
  return {
    state: {
      head: await artifacts.put(encodePredictor(predictor)),
      encoder: await storeWeights(artifacts, retriever, weights),
    },
    heldOut: (await context.retrieved()).map((query) => scores.get(query) ?? null),
  };
};
