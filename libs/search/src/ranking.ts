import {
  embeddedText,
  followedBy,
  idsOf,
  type Method,
  type RankingOptions,
  type Scored,
  TandemError,
} from '@tandem/contracts';
import { rankBlend } from '@tandem/fusion';
import { detached, pause } from '@tandem/runtime';
import type { Fusion } from './methods/method';
import { requireFields, type Retrieval } from './retrieval';

/** A cross-encoder reads some hundreds of tokens, which are well within this much text. */
const RERANKED_CHARACTERS = 16_000;

export interface Ranking extends Fusion {
  /** Every hit, in its final order. */
  hits: Scored[];
  /** The hits that the cross-encoder read, in the order that they had before. */
  reranked?: Scored[];
}

/** Documents without a group are each their own. */
async function collapse(retrieval: Retrieval, hits: Scored[]): Promise<Scored[]> {
  const groups = await retrieval.mapDocuments(idsOf(hits), (document) => document?.group);
  const seen = new Set<string>();
  return hits.filter((_, i) => {
    const group = groups[i];
    return group === undefined || seen.size < seen.add(group).size;
  });
}

/** The best `depth` take the cross-encoder's scores. The rest follow in their order, each one lower than the last. */
async function rerank(
  retrieval: Retrieval,
  text: string,
  hits: Scored[],
  { depth, fields = retrieval.fields }: NonNullable<RankingOptions['rerank']>,
): Promise<Pick<Ranking, 'hits' | 'reranked'>> {
  const { reranker } = retrieval.parts;
  if (!reranker) throw new TandemError('PRECONDITION_FAILED', 'No cross-encoder is available.');
  requireFields(retrieval.spec, fields);
  const ids = idsOf(hits.slice(0, depth));
  const texts = await retrieval.mapDocuments(ids, (document) =>
    document ? detached(embeddedText(document, fields).slice(0, RERANKED_CHARACTERS)) : '',
  );
  const reranked = (await (await reranker()).scores(text, texts)).map((score, i) => ({ id: ids[i], score }));
  return { reranked, hits: followedBy(reranked, hits.slice(depth)) };
}

/** A query's way from text to order: retrieve, fuse by the method, and finish. */
export async function rank(retrieval: Retrieval, method: Method): Promise<Ranking[]> {
  return finish(retrieval, await retrieval.parts.methods.get(method).fuse(retrieval));
}

/** Adds up each blend, collapses groups and reranks. */
export async function finish(retrieval: Retrieval, fusions: Fusion[]): Promise<Ranking[]> {
  const { options, texts } = retrieval;
  const rankings: Ranking[] = [];
  for (const [i, fusion] of fusions.entries()) {
    if (i > 0) await pause();
    const fused = fusion.ordered ?? rankBlend(fusion.blend);
    const hits = options.collapse ? await collapse(retrieval, fused) : fused;
    rankings.push({
      ...fusion,
      hits,
      ...(options.rerank && (await rerank(retrieval, texts[i], hits, options.rerank))),
    });
  }
  return rankings;
}
