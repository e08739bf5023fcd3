import { type HostTensor, zeros } from '@tandem/compute';
import type { EncoderConfig, Tokens } from '@tandem/dense';
import { inGroupsOf } from '@tandem/lists';

/** A batch's sequences, by the row of the objective's vectors that each fills. Empty slots give zeros. */
export type Slots = readonly (Tokens | undefined)[];

export interface Layout {
  rowLength: number;
  rowsPerPass: number;
}

/** The inputs of one pass through the encoder. */
export type Pass = {
  tokens: HostTensor<Int32Array>;
  positions: HostTensor<Int32Array>;
  /** The slot that each token belongs to, from 1; 0 is padding. A token attends only within its slot. */
  segments: HostTensor<Float32Array>;
  /** Times the token vectors, this gives each slot's pooled vector. */
  pooling: HostTensor<Float32Array>;
};

/** Every distinct number of rows is another recording, so a pass is rounded up to one of this many sizes. */
const PASS_SIZES = 4;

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
export function pack(slots: Slots, { rowLength, rowsPerPass }: Layout, config: EncoderConfig): Pass[] {
  const granule = Math.ceil(rowsPerPass / PASS_SIZES);
  return inGroupsOf(rowsPerPass, fillRows(slots, rowLength)).map((rows) => {
    const rowCount = Math.min(rowsPerPass, Math.ceil(rows.length / granule) * granule);
    const size = rowCount * rowLength;
    const pass: Pass = {
      tokens: { shape: [size], data: new Int32Array(size) },
      positions: { shape: [size], data: new Int32Array(size) },
      segments: zeros([rowCount, rowLength]),
      pooling: zeros([slots.length, size]),
    };
    rows.forEach((row, r) => {
      let at = r * rowLength;
      for (const slot of row) {
        const ids = slots[slot]!;
        const pooled = config.pooling === 'mean' ? ids.length : 1;
        pass.tokens.data.set(ids, at);
        pass.segments.data.fill(slot + 1, at, at + ids.length);
        pass.pooling.data.fill(1 / pooled, slot * size + at, slot * size + at + pooled);
        for (let i = 0; i < ids.length; i++) pass.positions.data[at++] = config.firstPosition + i;
      }
    });
    return pass;
  });
}
