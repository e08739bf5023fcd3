import { aligned, binaryFormat, type Span } from '@tandem/contracts';

/** A chunk's vector, and the part of its text that it stands for. */
export interface EmbeddedChunk extends Span {
  vector: Float32Array;
}

/** Vectors by the key of their text: `counts[i]` rows belong to `keys[i]`, one for each chunk. */
export interface VectorSegment {
  keys: string[];
  counts: number[];
  /** Each row's start and end. */
  spans: number[];
  vectors: Float32Array;
}

const format = binaryFormat<VectorSegment>('vectors', 1);

export function segmentOf(keys: string[], texts: EmbeddedChunk[][]): VectorSegment {
  const rows = texts.flat();
  const width = rows[0]?.vector.length ?? 0;
  const vectors = new Float32Array(rows.length * width);
  rows.forEach(({ vector }, i) => vectors.set(vector, i * width));
  return {
    keys,
    counts: texts.map(({ length }) => length),
    spans: rows.flatMap(({ start, end }) => [start, end]),
    vectors,
  };
}

/** Each of a segment's texts, as a segment of its own. */
export function textsOf({ keys, counts, spans, vectors }: VectorSegment): VectorSegment[] {
  const width = (2 * vectors.length) / spans.length;
  let end = 0;
  return keys.map((key, i) => {
    const start = end;
    end += counts[i];
    return {
      keys: [key],
      counts: [counts[i]],
      spans: spans.slice(2 * start, 2 * end),
      vectors: vectors.subarray(start * width, end * width),
    };
  });
}

export function encodeSegment(segment: VectorSegment): Uint8Array {
  return format.encode(segment);
}

export function decodeSegment(bytes: Uint8Array): VectorSegment {
  const segment = format.decode(bytes);
  return { ...segment, vectors: new Float32Array(aligned(segment.vectors)) };
}
