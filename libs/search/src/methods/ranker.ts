import { artifactKeySchema, followedBy, TandemError } from '@tandem/contracts';
import {
  decodeRanker,
  featureEffects,
  JudgmentMemory,
  MEMORY_TERMS,
  memoryRows,
  type Ranker,
  rankerScores,
  scoreRow,
} from '@tandem/ranker';
import { pause } from '@tandem/runtime';
import { z } from 'zod';
import type { Retrieval } from '../retrieval';
import type { Fusion, MethodModule } from './method';
import { type RankerInput, rankerInput } from './ranker-input';

const EXPLAINED_FEATURES = 6;

/** The features and memory terms that do most to one candidate's score. */
function greatestEffects(
  { features, network, memoryWeights }: Ranker,
  { rows, evidence }: RankerInput,
  candidate: number,
): Record<string, number> {
  const terms =
    memoryRows(
      rows.map((row) => scoreRow(network, row)),
      evidence,
    )[candidate] ?? [];
  const all = [
    ...featureEffects(network, rows, candidate).map((effect, f) => [features.names[f], effect] as const),
    ...terms.map((value, t) => [MEMORY_TERMS[t].name, memoryWeights[t] * value] as const),
  ];
  return Object.fromEntries(all.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, EXPLAINED_FEATURES));
}

/** The two sides stay in the blend, with no weight, for explanations to show. */
async function fuse(retrieval: Retrieval, ranker: Ranker): Promise<Fusion[]> {
  const fusions: Fusion[] = [];
  for (const position of retrieval.texts.keys()) {
    if (position > 0) await pause();
    const input = await rankerInput(retrieval, position, ranker);
    const { ids, rows, evidence, mix, rest, candidates } = input;
    const list = followedBy(
      rankerScores(ranker, rows, evidence).map((score, i) => ({ id: ids[i], score })),
      rest,
    );
    const effects = (id: string): Record<string, number> =>
      ids.includes(id) ? greatestEffects(ranker, input, ids.indexOf(id)) : {};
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

const schema = z.object({ model: artifactKeySchema, memory: artifactKeySchema.optional() });
export type RankerState = z.infer<typeof schema>;

/** The learned ranker: a small network scores each of the mix's best candidates, and the judgment memory adds to that. */
export const rankerMethod: MethodModule<RankerState> = {
  needsEncoder: false,
  state: { schema },
  async load(state, { artifacts, spec }) {
    const plain = decodeRanker(await artifacts.get(state.model), spec);
    const memory = state.memory ? JudgmentMemory.decode(await artifacts.get(state.memory)) : undefined;
    return {
      async fuse(retrieval) {
        const asked = retrieval.options.memory;
        if (asked && !memory) throw new TandemError('PRECONDITION_FAILED', 'This release has no judgment memory.');
        return fuse(retrieval, asked === false ? plain : { ...plain, memory });
      },
      fuseWithoutMemory: memory && ((retrieval) => fuse(retrieval, plain)),
    };
  },
};
