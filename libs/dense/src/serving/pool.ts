import { availableParallelism } from 'node:os';
import { inGroupsOf, logFailure, packageFile } from '@tandem/contracts';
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
  private calls = 0;

  constructor(model: Uint8Array, { config, weights }: Checkpoint) {
    const { width, firstPosition } = config;
    const workerData: WorkerData = { model, tokenTable: shared(weights[TOKEN_TABLE].data), width, firstPosition };
    this.threads = new Piscina({
      filename: packageFile('dist/encoder-worker.js'),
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
    const threads = this.calls++ === 0 && sequences.length === 1 ? LONE_THREADS : 1;
    const size = Math.min(SEQUENCES_PER_TASK, Math.ceil(sequences.length / availableParallelism()) || 1);
    const tasks = inGroupsOf(size, sequences).map((group) => this.threads.run({ sequences: group, threads }));
    return (await Promise.all(tasks).finally(() => this.calls--)).flat();
  }

  /** Finishes the work in hand first. */
  async close(): Promise<void> {
    await this.threads.close();
  }
}
