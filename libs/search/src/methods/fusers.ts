import type { Scored } from '@tandem/contracts';
import type { Blend, Candidates } from '@tandem/fusion';
import { mapYielding } from '@tandem/runtime';
import type { Retrieval } from '../retrieval';
import type { Fusion } from './method';

/** One retriever's own order. */
export async function alone(side: keyof Blend, lists: Promise<Scored[][]>): Promise<Fusion[]> {
  return (await lists).map((list) => ({
    blend: { [side]: { list, weight: 1 } },
    raw: { [side]: { top: list, union: list } },
    ordered: list,
  }));
}

/** A blend of both sides' true scores for every candidate. */
export async function blended(
  retrieval: Retrieval,
  blendOf: (candidates: Candidates) => Blend,
  alpha?: number,
): Promise<Fusion[]> {
  return mapYielding(await retrieval.candidates(), (candidates) => ({
    blend: blendOf(candidates),
    raw: candidates,
    alpha,
  }));
}

/** For the fusions that read only each side's own list. Only an explanation then needs the scores of the other's. */
export async function blendedByTops(
  retrieval: Retrieval,
  blendOf: (candidates: Candidates) => Blend,
): Promise<Fusion[]> {
  if (retrieval.options.explain) return blended(retrieval, blendOf);
  const [dense, lexical] = await Promise.all([retrieval.denseTop(), retrieval.lexicalTop()]);
  return dense.map((top, i) => {
    const raw = { dense: { top, union: top }, lexical: { top: lexical[i], union: lexical[i] } };
    return { blend: blendOf(raw), raw };
  });
}
