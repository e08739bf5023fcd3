import { aligned, binaryFormat } from '@tandem/binary';
import type { Span } from '@tandem/contracts';
import { sum } from '@tandem/lists';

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
  /** In a merged segment, the number of its first row among all the rows of its space. */
  firstRow?: number;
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

export function joinSegments(segments: readonly VectorSegment[]): VectorSegment {
  const vectors = new Float32Array(sum(segments.map((segment) => segment.vectors.length)));
  let at = 0;
  for (const segment of segments) {
    vectors.set(segment.vectors, at);
    at += segment.vectors.length;
  }
  return {
    keys: segments.flatMap(({ keys }) => keys),
    counts: segments.flatMap(({ counts }) => counts),
    spans: segments.flatMap(({ spans }) => spans),
    vectors,
  };
}

/** What a segment adds for a reader who has the first `rows` of the space, some of which a merged one may repeat. */
export function rowsFrom(segment: VectorSegment, rows: number): VectorSegment {
  let end = segment.firstRow ?? rows;
  return end >= rows ? segment : joinSegments(textsOf(segment).filter(({ counts }) => (end += counts[0]) > rows));
}

export function encodeSegment(segment: VectorSegment): Uint8Array {
  return format.encode(segment);
}

export function decodeSegment(bytes: Uint8Array): VectorSegment {
  const segment = format.decode(bytes);
  return { ...segment, vectors: new Float32Array(aligned(segment.vectors)) };
}
