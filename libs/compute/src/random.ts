import { uniformFloat32 } from 'pure-rand/distribution/uniformFloat32';
import { mersenne } from 'pure-rand/generator/mersenne';

/** A number from 0 up to, but not including, 1. */
export type Random = () => number;

export function seededRandom(seed: number): Random {
  const generator = mersenne(seed);
  return () => uniformFloat32(generator);
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  return items
    .map((item) => ({ item, key: random() }))
    .sort((a, b) => a.key - b.key)
    .map(({ item }) => item);
}
