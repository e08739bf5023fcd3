import { type HostTensor, zeros } from '@tandem/compute';
import type { EncoderConfig, Tokens } from '@tandem/dense';
import { inGroupsOf } from '@tandem/lists';

/** A batch's sequences, by the row of the objective's vectors that each fills. Empty slots give zeros. */
export type Slots = readonly (Tokens | undefined)[];

export interface Layout {
  rowLength: number;
  rowsPerPass: number;
  /** How many rows a pass has, if it needs at least these. */
  roundUp(rows: number): number;
}

/** The inputs of one pass through the encoder. */
export type Pass = {
  tokens: HostTensor<Int32Array>;
  positions: HostTensor<Int32Array>;
  /** The slot that each token belongs to, from 1; 0 is padding. A token attends only within its slot. */
  segments: HostTensor<Float32Array>;
  /** Each token's weight in its slot's pooled vector. */
  pooling: HostTensor<Float32Array>;
  /** A column of the slots' numbers. */
  slots: HostTensor<Float32Array>;
};

/** First-fit decreasing: returns the slots in each row. */
function fillRows(slots: Slots, rowLength: number): number[][] {
  const filled = [...slots.keys()].filter((slot) => slots[slot]);
  const rows: { slots: number[]; room: number }[] = [];
  for (const slot of filled.sort((a, b) => slots[b]!.length - slots[a]!.length)) {
    const { length } = slots[slot]!;
    const row = rows.find(({ room }) => room >= length) ?? rows[rows.push({ slots: [], room: rowLength }) - 1];
    row.slots.push(slot);
    row.room -= length;
  }
  return rows.map((row) => row.slots);
}

/** Lays sequences end to end in rows of one length, which gives fixed shapes with almost no padding. */
export function pack(slots: Slots, layout: Layout, config: EncoderConfig): Pass[] {
  const { rowLength, rowsPerPass } = layout;
  const filled = fillRows(slots, rowLength);
  // Passes of about one size need one recording between them.
  const evenRows = Math.ceil(filled.length / Math.ceil(filled.length / rowsPerPass));
  return inGroupsOf(evenRows, filled).map((rows) => {
    const rowCount = layout.roundUp(rows.length);
    const size = rowCount * rowLength;
    const pass: Pass = {
      tokens: { shape: [size], data: new Int32Array(size) },
      positions: { shape: [size], data: new Int32Array(size) },
      segments: zeros([rowCount, rowLength]),
      pooling: zeros([size]),
      slots: { shape: [slots.length, 1], data: Float32Array.from(slots.keys(), (slot) => slot + 1) },
    };
    rows.forEach((row, r) => {
      let at = r * rowLength;
      for (const slot of row) {
        const ids = slots[slot]!;
        const pooled = config.pooling === 'mean' ? ids.length : 1;
        pass.tokens.data.set(ids, at);
        pass.segments.data.fill(slot + 1, at, at + ids.length);
        pass.pooling.data.fill(1 / pooled, at, at + pooled);
        for (let i = 0; i < ids.length; i++) pass.positions.data[at++] = config.firstPosition + i;
      }
    });
    return pass;
  });
}
