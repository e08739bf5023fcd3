import type { EncoderConfig } from './checkpoint/config';

export const TOKEN_TABLE = 'embeddings.word_embeddings.weight';
export const POSITION_TABLE = 'embeddings.position_embeddings.weight';
export const TYPE_TABLE = 'embeddings.token_type_embeddings.weight';

/** What an encoder is made of. `name` stands for the weights `<name>.weight` and `<name>.bias`. */
export interface Operations<T> {
  /** Each token's row of the token table. */
  tokens(): T;
  /** Each token's row of the position table, plus its row of the type table. */
  positions(): T;
  linear(x: T, name: string): T;
  gelu(x: T): T;
  attention(query: T, key: T, value: T): T;
  /** Layer normalisation of `x + residual`. */
  normalise(x: T, residual: T, name: string): T;
  dropout(x: T): T;
}

/** BERT and XLM-RoBERTa, written once for training and for serving. Returns one vector a token. */
export function transformer<T>(ops: Operations<T>, { layers }: EncoderConfig): T {
  let x = ops.dropout(ops.normalise(ops.tokens(), ops.positions(), 'embeddings.LayerNorm'));
  for (let i = 0; i < layers; i++) {
    const layer = `encoder.layer.${i}`;
    const project = (part: string): T => ops.linear(x, `${layer}.attention.self.${part}`);
    const attended = ops.attention(project('query'), project('key'), project('value'));
    const mixed = ops.dropout(ops.linear(attended, `${layer}.attention.output.dense`));
    x = ops.normalise(mixed, x, `${layer}.attention.output.LayerNorm`);
    const inner = ops.gelu(ops.linear(x, `${layer}.intermediate.dense`));
    x = ops.normalise(ops.dropout(ops.linear(inner, `${layer}.output.dense`)), x, `${layer}.output.LayerNorm`);
  }
  return x;
}

/** Every weight that the encoder reads. A table may have any number of rows. */
export function weightShapes(config: EncoderConfig): Record<string, (number | undefined)[]> {
  const { width, innerWidth } = config;
  const table = [undefined, width];
  const shapes: Record<string, (number | undefined)[]> = {
    [TOKEN_TABLE]: table,
    [POSITION_TABLE]: table,
    [TYPE_TABLE]: table,
  };
  const declare = (name: string, shape: number[]): number => {
    shapes[`${name}.weight`] = shape;
    shapes[`${name}.bias`] = [shape[0]];
    return shape[0];
  };
  // Each value here is just its width.
  const widths: Operations<number> = {
    tokens: () => width,
    positions: () => width,
    linear: (x, name) => declare(name, [name.includes('intermediate') ? innerWidth : width, x]),
    gelu: (x) => x,
    attention: (query) => query,
    normalise: (x, _, name) => declare(name, [x]),
    dropout: (x) => x,
  };
  transformer(widths, config);
  return shapes;
}
