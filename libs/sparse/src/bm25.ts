/** Lucene's inverse document frequency, which is never negative. */
export function idf(documents: number, df: number): number {
  return Math.log(1 + (documents - df + 0.5) / (df + 0.5));
}

/** One field's share of `T`, the merged frequency that BM25F saturates. With one field of weight 1, this is BM25. */
export function fieldFrequency(
  tf: number,
  relativeLength: number,
  { weight, b }: { weight: number; b: number },
): number {
  return (weight * tf) / (1 - b + b * relativeLength);
}

export function saturate(frequency: number, k1: number): number {
  return frequency / (k1 + frequency);
}
