import { followedBy, TandemError } from '@tandem/contracts';
import { featureEffects, MEMORY_TERMS, memoryRows, type Ranker, rankerScores, scoreRow } from '@tandem/ranker';
import { pause } from '@tandem/runtime';
import type { Fusion } from './methods';
import { featureNames, type RankerInput, rankerInput } from './ranker-inputs';
import type { Retrieval } from './retrieval';

const EXPLAINED_FEATURES = 6;

/** The features and memory terms that do most to one candidate's score. */
function greatestEffects(
  { network, memoryWeights }: Ranker,
  names: string[],
  { rows, evidence }: RankerInput,
  candidate: number,
): Record<string, number> {
  const terms =
    memoryRows(
      rows.map((row) => scoreRow(network, row)),
      evidence,
    )[candidate] ?? [];
  const all = [
    ...featureEffects(network, rows, candidate).map((effect, f) => [names[f], effect] as const),
    ...terms.map((value, t) => [MEMORY_TERMS[t].name, memoryWeights[t] * value] as const),
  ];
  return Object.fromEntries(all.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, EXPLAINED_FEATURES));
}

/** The `ranker` method. The two sides stay in the blend, with no weight, for explanations to show. */
export async function learnedRanking(retrieval: Retrieval, useMemory = retrieval.options.memory): Promise<Fusion[]> {
  const ranker = retrieval.parts.ranker!;
  if (useMemory && !ranker.memory) throw new TandemError('PRECONDITION_FAILED', 'This release has no judgment memory.');
  const memory = useMemory === false ? undefined : ranker.memory;
  const fusions: Fusion[] = [];
  for (const position of retrieval.texts.keys()) {
    if (position > 0) await pause();
    const input = await rankerInput(retrieval, position, { ...ranker, memory });
    const { ids, rows, evidence, mix, rest, candidates } = input;
    const list = followedBy(
      rankerScores(ranker, rows, evidence).map((score, i) => ({ id: ids[i], score })),
      rest,
    );
    const effects = (id: string): Record<string, number> =>
      ids.includes(id) ? greatestEffects(ranker, featureNames(retrieval.spec).all, input, ids.indexOf(id)) : {};
    fusions.push({
      blend: {
        lexical: { ...mix.lexical!, weight: 0 },
        ...(retrieval.parts.dense && { dense: { ...mix.dense!, weight: 0 } }),
        ranker: { list, weight: 1 },
      },
      raw: { ...candidates, ranker: { top: list, union: list } },
      ordered: list,
      effects,
    });
  }
  return fusions;
}
