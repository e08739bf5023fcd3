import type { LexicalSpec } from '@tandem/contracts';

const WEIGHTS = [0.1, 0.3, 1, 2, 4, 8];
const LENGTH_NORMS = [0.3, 0.5, 0.75, 1];
const ROUNDS = 2;
/** A smaller gain on the training queries is taken for noise. */
const MIN_GAIN = 0.001;

/** BM25F's weight and length normalisation for each of `names`, by coordinate ascent on `score`. */
export async function fitFieldWeights(
  start: LexicalSpec,
  names: readonly string[],
  score: (spec: LexicalSpec, fraction: number) => Promise<number>,
): Promise<LexicalSpec> {
  const changes = [...WEIGHTS.map((weight) => ({ weight })), ...LENGTH_NORMS.map((b) => ({ b }))];
  const round = names.flatMap((name) => changes.map((change) => ({ name, change })));
  const tries = Array.from({ length: ROUNDS }, () => round).flat();
  let best = { spec: start, score: await score(start, 0) };
  for (const [i, { name, change }] of tries.entries()) {
    const spec = {
      ...best.spec,
      fields: best.spec.fields.map((field) => (field.name === name ? { ...field, ...change } : field)),
    };
    const tried = await score(spec, i / tries.length);
    if (tried > best.score + MIN_GAIN) best = { spec, score: tried };
  }
  return best.spec;
}
