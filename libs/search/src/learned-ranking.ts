import { followedBy, TandemError } from '@tandem/contracts';
import { featureEffects, scoreRow } from '@tandem/fusion';
import type { Fusion } from './methods';
import { featureNames, rankerInput } from './ranker-inputs';
import type { Retrieval } from './retrieval';

const EXPLAINED_FEATURES = 6;

/** The `ranker` method. The two sides stay in the blend, with no weight, for explanations to show. */
export async function learnedRanking(retrieval: Retrieval, useMemory = retrieval.options.memory): Promise<Fusion[]> {
  const ranker = retrieval.parts.ranker!;
  if (useMemory && !ranker.memory) throw new TandemError('PRECONDITION_FAILED', 'This release has no judgment memory.');
  const memory = useMemory === false ? undefined : ranker.memory;
  const network = memory ? ranker.networks.withMemory! : ranker.networks.plain;
  const fusions: Fusion[] = [];
  for (const position of retrieval.texts.keys()) {
    const { ids, rows, mix, rest, candidates } = await rankerInput(retrieval, position, { ...ranker, memory });
    const list = followedBy(
      ids.map((id, i) => ({ id, score: scoreRow(network, rows[i]) })),
      rest,
    );
    const effects = (id: string): Record<string, number> => {
      if (!ids.includes(id)) return {};
      const names = featureNames(retrieval.spec, memory !== undefined).all;
      const all = featureEffects(network, rows, ids.indexOf(id)).map((effect, f) => [names[f], effect] as const);
      return Object.fromEntries(all.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, EXPLAINED_FEATURES));
    };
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
