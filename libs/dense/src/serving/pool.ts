import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { onnxRuntime } from '@tandem/compute/serving';
import { inGroupsOf } from '@tandem/lists';
import { logFailure } from '@tandem/runtime';
import pLimit from 'p-limit';
import { Piscina } from 'piscina';
import { TOKEN_TABLE } from '../architecture';
import type { Checkpoint } from '../checkpoint/checkpoint';
import type { Tokens } from '../tokenizer';
import type { Task, WorkerData } from './worker';

/** `types` marks the second text of a pair with ones. */
export interface Sequence {
  tokens: Tokens;
  types?: Tokens;
}

/** Gives a result for each sequence. */
export interface Runner {
  run(sequences: readonly Sequence[]): Promise<Float32Array[]>;
  close(): Promise<void>;
}

const SEQUENCES_PER_TASK = 4;
/** A lone sequence in an idle pool gets this many threads. More would cost more to wake than they save. */
const LONE_THREADS = Math.min(4, availableParallelism());
const IDLE_THREAD_TIMEOUT_MS = 60_000;

function shared(values: Float32Array): Float32Array {
  const copy = new Float32Array(new SharedArrayBuffer(values.byteLength));
  copy.set(values);
  return copy;
}

/** Runs a serving graph off the event loop, on threads that grow to one a core under load. */
export class GraphPool implements Runner {
  private readonly threads: Piscina<Task, Float32Array[]>;
  private readonly calls = new Set<Promise<unknown>>();

  constructor(model: Uint8Array, { config, weights }: Checkpoint) {
    // Loaded here first, so that a failure is explained, and the library outlives the threads that share it.
    onnxRuntime();
    const { width, firstPosition } = config;
    const workerData: WorkerData = { model, tokenTable: shared(weights[TOKEN_TABLE].data), width, firstPosition };
    this.threads = new Piscina({
      filename: createRequire(import.meta.url).resolve('#encoder-worker'),
      workerData,
      minThreads: 1,
      maxThreads: availableParallelism(),
      idleTimeout: IDLE_THREAD_TIMEOUT_MS,
      recordTiming: false,
    });
    // A thread that fails during a task rejects it. One that fails while idle is replaced.
    this.threads.on('error', logFailure('keep an encoder thread running'));
  }

  async run(sequences: readonly Sequence[]): Promise<Float32Array[]> {
    const threads = this.calls.size === 0 && sequences.length === 1 ? LONE_THREADS : 1;
    const size = Math.min(SEQUENCES_PER_TASK, Math.ceil(sequences.length / availableParallelism()) || 1);
    // A call queues only enough to keep the threads busy, so that another caller's query need not wait for all of it.
    const inTurn = pLimit(availableParallelism() + 1);
    const results = inTurn.map(inGroupsOf(size, sequences), (group) => this.threads.run({ sequences: group, threads }));
    this.calls.add(results);
    try {
      return (await results).flat();
    } finally {
      inTurn.clearQueue();
      this.calls.delete(results);
    }
  }

  /** Finishes the work in hand first. */
  async close(): Promise<void> {
    await Promise.allSettled(this.calls);
    await this.threads.close();
  }
}
