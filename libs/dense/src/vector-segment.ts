import { aligned, binaryFormat } from '@tandem/contracts';

/** Vectors by the key of their text: `counts[i]` rows of `vectors` belong to `keys[i]`, one for each chunk. */
export interface VectorSegment {
  keys: string[];
  counts: number[];
  vectors: Float32Array;
}

const format = binaryFormat<VectorSegment>('vectors', 1);

export function segmentOf(keys: string[], documents: Float32Array[][]): VectorSegment {
  const rows = documents.flat();
  const width = rows[0]?.length ?? 0;
  const vectors = new Float32Array(rows.length * width);
  rows.forEach((row, i) => vectors.set(row, i * width));
  return { keys, counts: documents.map((chunks) => chunks.length), vectors };
}

export function encodeSegment(segment: VectorSegment): Uint8Array {
  return format.encode(segment);
}

export function decodeSegment(bytes: Uint8Array): VectorSegment {
  const segment = format.decode(bytes);
  return { ...segment, vectors: new Float32Array(aligned(segment.vectors)) };
}
