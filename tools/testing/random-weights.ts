import { mapNamed, seededRandom, zeros } from '@tandem/compute';
import { type EncoderConfig, POSITION_TABLE, TOKEN_TABLE, type Weights, weightShapes } from '@tandem/dense';

/** Seeded weights of an encoder's shape, so that checks need no weights in the repository. */
export function randomWeights(config: EncoderConfig, rows: { tokens: number; positions: number }): Weights {
  const random = seededRandom(7);
  const tableRows = new Map([
    [TOKEN_TABLE, rows.tokens],
    [POSITION_TABLE, rows.positions],
  ]);
  return mapNamed(weightShapes(config), (lengths, name) => {
    const { shape, data } = zeros(lengths.map((length) => length ?? tableRows.get(name) ?? 2));
    const centre = name.endsWith('LayerNorm.weight') ? 1 : 0;
    return { shape, data: data.map(() => centre + ((random() - 0.5) * 2) / Math.sqrt(config.width)) };
  });
}
