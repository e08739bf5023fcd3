import { byRank, idsOf, type JudgedQuery } from '@tandem/contracts';
import { allFoldsOf, compare, foldsOf, type HeldOutScores, ndcgAt10 } from '@tandem/evaluation';
import {
  type FeatureSet,
  MEMORY_TERMS,
  type Network,
  rankerScores,
  type RankerWeights,
  scoreRow,
  withFeatureAdded,
} from '@tandem/ranker';
import type { RankerInput } from '@tandem/search';
import { fitNetwork, type NetworkExample } from './fit-network';
import { fitBlend, fitMemoryWeights } from './fit-weights';
import type { ListwiseFitter } from './listwise';

const HALF_TRUSTED_QUERIES = 100;

export type RankerQuery = JudgedQuery & Pick<RankerInput, 'ids' | 'retrieved' | 'rows' | 'evidence'>;

function gainsOf({ ids, grades }: RankerQuery): number[] {
  return ids.map((id) => Math.max(0, grades.get(id) ?? 0));
}

/** The query as it is served with the memory off. */
function withoutMemory(query: RankerQuery): RankerQuery {
  const { ids, rows, retrieved } = query;
  return { ...query, ids: ids.slice(0, retrieved), rows: rows.slice(0, retrieved), evidence: [] };
}

function networkExample(query: RankerQuery): NetworkExample {
  const plain = withoutMemory(query);
  return { rows: plain.rows, gains: gainsOf(plain) };
}

function ndcgOf({ ids, grades }: RankerQuery, scores: readonly number[]): number {
  return ndcgAt10(idsOf(scores.map((score, i) => ({ id: ids[i], score })).sort(byRank)), grades);
}

function servedScore(weights: RankerWeights, query: RankerQuery): number {
  return ndcgOf(query, rankerScores(weights, query.rows, query.evidence));
}

/**
 * How much of a fitted part to keep, from 0 to 1, given each query's nDCG@10 with it and without. It is trusted if it
 * clearly helps, or if many queries taught it. Otherwise it would mostly shuffle near ties.
 */
function trustIn(withIt: number[], without: number[]): number {
  return compare(withIt, without).low > 0 ? 1 : 1 / (1 + (HALF_TRUSTED_QUERIES / withIt.length) ** 2);
}

/**
 * Fits what stands on top of a network: its blend with the retrievers' order, and then the memory's weights. Each query
 * is read by a network that never saw it. Returns how to complete any such network.
 */
async function fitOnTop(
  fitter: ListwiseFitter,
  retrievalFeature: number,
  queries: readonly RankerQuery[],
  networkFor: (query: RankerQuery) => Network,
): Promise<(network: Network) => RankerWeights> {
  const examples = queries.map((query) => {
    const { rows, gains } = networkExample(query);
    return { gains, rows: rows.map((row) => [scoreRow(networkFor(query), row), row[retrievalFeature]]) };
  });
  const [byNetwork, byRetrieval] = [0, 1].map((column) =>
    examples.map(({ rows }, q) =>
      ndcgOf(
        queries[q],
        rows.map((row) => row[column]),
      ),
    ),
  );
  const blend = await fitBlend(fitter, examples, trustIn(byNetwork, byRetrieval));
  const blended = (network: Network): Network =>
    withFeatureAdded(network, blend.network, retrievalFeature, blend.retrieval);
  const remembered = queries.filter(({ evidence }) => evidence.length > 0);
  const fitted = await fitMemoryWeights(
    fitter,
    remembered.map((query) => {
      const network = blended(networkFor(query));
      return { ...query, gains: gainsOf(query), scores: query.rows.map((row) => scoreRow(network, row)) };
    }),
  );
  const [withIt, without] = [remembered, remembered.map(withoutMemory)].map((served) =>
    served.map((query, q) =>
      servedScore({ network: blended(networkFor(remembered[q])), memoryWeights: fitted }, query),
    ),
  );
  const trust = trustIn(withIt, without);
  const memoryWeights = MEMORY_TERMS.map(({ isFixed, start }, t) => (isFixed ? start : trust * fitted[t]));
  return (network) => ({ network: blended(network), memoryWeights });
}

/**
 * The encoder flatters the queries that it trained on, so those teach a first network that does not read it. A second,
 * on the fusion queries, reads everything and corrects the first. Each fusion query is scored as it would be served, by
 * weights that were fitted without it. `beforeFit` may throw to stop.
 */
export async function fitRankerWeights(
  fitter: ListwiseFitter,
  features: FeatureSet,
  { encoder, fusion }: Record<'encoder' | 'fusion', RankerQuery[]>,
  beforeFit: () => Promise<void>,
): Promise<{ weights: RankerWeights; scores: Record<'withMemory' | 'withoutMemory', HeldOutScores> }> {
  const first = await fitNetwork(fitter, encoder.map(networkExample), features.lexicalCount);
  const second = async (queries: RankerQuery[]): Promise<Network> => {
    await beforeFit();
    return fitNetwork(fitter, queries.map(networkExample), features.names.length, first);
  };
  const blind = new Map<RankerQuery, Network>();
  for (const { fitted, held } of allFoldsOf(fusion)) {
    const network = await second(fitted);
    for (const query of held) blind.set(query, network);
  }
  const onTop = async (queries: RankerQuery[]): ReturnType<typeof fitOnTop> => {
    await beforeFit();
    return fitOnTop(fitter, features.retrievalOrder, queries, (query) => blind.get(query)!);
  };

  const heldOut = new Map<RankerQuery, RankerWeights>();
  for (const { fitted, held } of foldsOf(fusion)) {
    const weights = (await onTop(fitted))(blind.get(held[0])!);
    for (const query of held) heldOut.set(query, weights);
  }
  const scores = (served: (query: RankerQuery) => RankerQuery): HeldOutScores =>
    fusion.map((query) => (heldOut.has(query) ? servedScore(heldOut.get(query)!, served(query)) : null));
  return {
    weights: (await onTop([...blind.keys()]))(await second(fusion)),
    scores: { withMemory: scores((query) => query), withoutMemory: scores(withoutMemory) },
  };
}
