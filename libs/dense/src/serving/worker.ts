import { openSession } from '@tandem/compute/serving';
import ort from 'onnxruntime-node';
import { workerData } from 'piscina';
import type { Sequence } from './pool';

export interface WorkerData {
  model: Uint8Array;
  /** Shared by every worker, because a multilingual model is mostly this table. */
  tokenTable: Float32Array;
  width: number;
  firstPosition: number;
}

export interface Task {
  sequences: Sequence[];
  /** The results are the same for any number. */
  threads: number;
}

const { model, tokenTable, width, firstPosition } = workerData as WorkerData;
const sessions: Promise<ort.InferenceSession>[] = [];

export default async function run({ sequences, threads }: Task): Promise<Float32Array[]> {
  const session = await (sessions[threads] ??= openSession(model, {
    intraOpNumThreads: threads,
    // A higher level would fuse the normalisations into a slower operator.
    graphOptimizationLevel: 'basic',
    extra: { session: { force_spinning_stop: '1' } },
  }));
  const results: Float32Array[] = [];
  for (const { tokens, types = new Int32Array(tokens.length) } of sequences) {
    const rows = new Float32Array(tokens.length * width);
    tokens.forEach((id, at) => rows.set(tokenTable.subarray(id * width, (id + 1) * width), at * width));
    const positions = tokens.map((_, at) => firstPosition + at);
    const { result } = await session.run({
      tokens: new ort.Tensor(rows, [1, tokens.length, width]),
      positions: new ort.Tensor(positions, [1, tokens.length]),
      types: new ort.Tensor(types, [1, tokens.length]),
    });
    results.push(result.data as Float32Array);
  }
  return results;
}
