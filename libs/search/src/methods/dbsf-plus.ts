import { byRank, embeddedText, idsOf } from '@tandem/contracts';
import { dbsfPlus, fuzzyScorer } from '@tandem/fusion';
import type { Retrieval } from '../retrieval';
import type { Fusion, MethodModule } from './method';

async function fuse(retrieval: Retrieval): Promise<Fusion[]> {
  const fusions: Fusion[] = [];
  for (const [i, top] of (await retrieval.denseTop()).entries()) {
    const scoreOf = fuzzyScorer(retrieval.texts[i]);
    const list = await retrieval.mapDocuments(idsOf(top), async (document, at) => ({
      id: top[at].id,
      score: await scoreOf(document ? embeddedText(document, retrieval.fields) : ''),
    }));
    fusions.push({
      blend: dbsfPlus(top, list),
      raw: { dense: { top, union: top }, fuzzy: { top: list.toSorted(byRank), union: list } },
    });
  }
  return fusions;
}

/** DBSF+: the encoder's hits, fused with how nearly their words spell the query's. */
export const dbsfPlusMethod: MethodModule = { needsEncoder: true, load: async () => ({ fuse }) };
