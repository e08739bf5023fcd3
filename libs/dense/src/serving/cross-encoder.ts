import type { Precision } from '@tandem/contracts';
import type { Checkpoint } from '../checkpoint/checkpoint';
import type { Tokenizer } from '../tokenizer';
import { rankingGraph } from './graph';
import { GraphPool } from './pool';

/** Scores a query and a text by reading them together. It is the encoder with a classifier in place of pooling. */
export class CrossEncoder {
  private readonly tokenizer: Tokenizer;
  private readonly pool: GraphPool;

  constructor(checkpoint: Checkpoint, precision: Precision) {
    this.tokenizer = checkpoint.tokenizer;
    this.pool = new GraphPool(rankingGraph(checkpoint, precision), checkpoint);
  }

  /** A logit for each text. */
  async scores(query: string, texts: readonly string[]): Promise<number[]> {
    return (await this.pool.run(await this.tokenizer.pairs(query, texts))).map(([logit]) => logit);
  }

  close(): Promise<void> {
    return this.pool.close();
  }
}
