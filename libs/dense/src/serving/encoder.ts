import type { EncoderSpec } from '@tandem/contracts';
import type { Checkpoint } from '../checkpoint/checkpoint';
import type { Tokenizer } from '../tokenizer';
import type { EmbeddedChunk } from '../vectors/vector-segment';
import { embeddingGraph } from './graph';
import { GraphPool, type Runner } from './pool';

/** Turns text into vectors of length 1. */
export class Encoder {
  readonly width: number;
  private readonly tokenizer: Tokenizer;
  private readonly maxChunks: number;

  constructor(
    checkpoint: Checkpoint,
    { precision, maxChunks }: Pick<EncoderSpec, 'precision' | 'maxChunks'>,
    private readonly pool: Runner = new GraphPool(embeddingGraph(checkpoint, precision), checkpoint),
  ) {
    this.width = checkpoint.config.width;
    this.tokenizer = checkpoint.tokenizer;
    this.maxChunks = maxChunks;
  }

  async embedQueries(texts: readonly string[]): Promise<Float32Array[]> {
    return this.pool.run((await this.tokenizer.queries(texts)).map((tokens) => ({ tokens })));
  }

  async embedDocuments(texts: readonly string[]): Promise<EmbeddedChunk[][]> {
    const documents = await this.tokenizer.documents(texts, this.maxChunks);
    const vectors = await this.pool.run(documents.flat());
    let next = 0;
    return documents.map((chunks) => chunks.map(({ start, end }) => ({ start, end, vector: vectors[next++] })));
  }

  close(): Promise<void> {
    return this.pool.close();
  }
}
