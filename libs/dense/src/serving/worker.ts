import { openSession } from '@tandem/compute';
import ort from 'onnxruntime-node';
import { workerData } from 'piscina';
import type { Tokens } from '../tokenizer';

export interface WorkerData {
  model: Uint8Array;
  /** Shared by every worker, because a multilingual model is mostly this table. */
  tokenTable: Float32Array;
  width: number;
  firstPosition: number;
}

const { model, tokenTable, width, firstPosition } = workerData as WorkerData;
const session = await openSession(model, { intraOpNumThreads: 1 });

/** Returns the sequences' vectors, end to end. */
export default async function embed(sequences: Tokens[]): Promise<Float32Array> {
  const vectors = new Float32Array(sequences.length * width);
  for (const [i, ids] of sequences.entries()) {
    const rows = new Float32Array(ids.length * width);
    ids.forEach((id, at) => rows.set(tokenTable.subarray(id * width, (id + 1) * width), at * width));
    const positions = ids.map((_, at) => firstPosition + at);
    const { vector } = await session.run({
      tokens: new ort.Tensor(rows, [1, ids.length, width]),
      positions: new ort.Tensor(positions, [1, ids.length]),
    });
    vectors.set(vector.data as Float32Array, i * width);
  }
  return vectors;
}
