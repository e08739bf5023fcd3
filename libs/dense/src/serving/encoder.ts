import { availableParallelism } from 'node:os';
import { type EncoderSpec, inGroupsOf, messageOf, packageFile } from '@tandem/contracts';
import { Piscina } from 'piscina';
import { TOKEN_TABLE } from '../architecture';
import type { Checkpoint } from '../checkpoint/checkpoint';
import type { Tokenizer, Tokens } from '../tokenizer';
import { servingGraph } from './graph';
import type { WorkerData } from './worker';

const SEQUENCES_PER_TASK = 8;
const IDLE_THREAD_TIMEOUT_MS = 60_000;

function shared(values: Float32Array): Float32Array {
  const copy = new Float32Array(new SharedArrayBuffer(values.byteLength));
  copy.set(values);
  return copy;
}

/** Turns text into vectors of length 1, on a pool of threads that grows to one a core under load. */
export class Encoder {
  readonly width: number;
  readonly tokenizer: Tokenizer;
  private readonly maxChunks: number;
  private readonly pool: Piscina<Tokens[], Float32Array>;

  constructor(checkpoint: Checkpoint, { precision, maxChunks }: Pick<EncoderSpec, 'precision' | 'maxChunks'>) {
    this.width = checkpoint.config.width;
    this.tokenizer = checkpoint.tokenizer;
    this.maxChunks = maxChunks;
    const workerData: WorkerData = {
      model: servingGraph(checkpoint, precision),
      tokenTable: shared(checkpoint.weights[TOKEN_TABLE].data),
      width: this.width,
      firstPosition: checkpoint.config.firstPosition,
    };
    this.pool = new Piscina({
      filename: packageFile('dist/encoder-worker.js'),
      workerData,
      minThreads: 1,
      maxThreads: availableParallelism(),
      idleTimeout: IDLE_THREAD_TIMEOUT_MS,
      recordTiming: false,
    });
    // A thread that fails during a task rejects it. One that fails while idle is replaced.
    this.pool.on('error', (error) => console.error(`An encoder thread failed: ${messageOf(error)}`));
  }

  async embed(sequences: readonly Tokens[]): Promise<Float32Array[]> {
    const tasks = inGroupsOf(SEQUENCES_PER_TASK, sequences);
    const results = await Promise.all(tasks.map((task) => this.pool.run(task)));
    const { width } = this;
    return tasks.flatMap((task, t) => task.map((_, i) => results[t].subarray(i * width, (i + 1) * width)));
  }

  async embedQueries(texts: readonly string[]): Promise<Float32Array[]> {
    return this.embed(await this.tokenizer.queries(texts));
  }

  /** One vector for each chunk of each document. */
  async embedDocuments(texts: readonly string[]): Promise<Float32Array[][]> {
    const documents = await this.tokenizer.documents(texts, this.maxChunks);
    const vectors = await this.embed(documents.flat());
    let next = 0;
    return documents.map((chunks) => vectors.slice(next, (next += chunks.length)));
  }

  /** Finishes the work in hand first. */
  async close(): Promise<void> {
    await this.pool.close();
  }
}
