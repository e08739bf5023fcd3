import { aligned } from '@tandem/binary';
import type { HostTensor, Named } from '@tandem/compute/serving';
import { TandemError } from '@tandem/contracts';
import { z } from 'zod';
import { WEIGHTS_FILE } from './weight-files';

export type Weights = Named<HostTensor<Float32Array>>;

const entrySchema = z.object({ dtype: z.string(), shape: z.array(z.int()), data_offsets: z.tuple([z.int(), z.int()]) });

const DECODERS = new Map<string, { bytes: number; decode: (buffer: ArrayBuffer) => Float32Array }>([
  ['F32', { bytes: 4, decode: (buffer) => new Float32Array(buffer) }],
  ['F16', { bytes: 2, decode: (buffer) => new Float32Array(new Float16Array(buffer)) }],
  [
    'BF16',
    {
      bytes: 2,
      decode: (buffer) => new Float32Array(new Uint32Array(new Uint16Array(buffer)).map((bits) => bits << 16).buffer),
    },
  ],
]);

interface StoredTensor {
  dtype: string;
  shape: number[];
  bytes: Uint8Array;
}

/** A file's tensors, as views of its bytes. `path` names it in an error. */
export function storedTensors(bytes: Uint8Array, path: string): Named<StoredTensor> {
  try {
    const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    const dataStart = 8 + Number(file.readBigUInt64LE());
    const entries = Object.entries(JSON.parse(file.toString('utf8', 8, dataStart)) as object);
    const tensors = entries
      .filter(([name]) => name !== '__metadata__')
      .map(([name, entry]): [string, StoredTensor] => {
        const { dtype, shape, data_offsets: offsets } = entrySchema.parse(entry);
        const [start, end] = offsets.map((offset) => dataStart + offset);
        if (end > file.length) throw new RangeError(`${name} ends after the file does`);
        if ((end - start) % (DECODERS.get(dtype)?.bytes ?? 1)) throw new RangeError(`${name} ends within a number`);
        return [name, { dtype, shape, bytes: file.subarray(start, end) }];
      });
    return Object.fromEntries(tensors);
  } catch (cause) {
    throw new TandemError('BAD_REQUEST', `${path} is cut short or is not a safetensors file.`, { cause });
  }
}

/** Reads the floating-point tensors as float32. Others, such as stored position ids, are not weights. */
export function readSafetensors(file: Uint8Array, path = WEIGHTS_FILE): Weights {
  const weights: Weights = {};
  for (const [name, { dtype, shape, bytes }] of Object.entries(storedTensors(file, path))) {
    const data = DECODERS.get(dtype)?.decode(aligned(bytes));
    if (data) weights[name] = { shape, data };
  }
  return weights;
}

export function writeSafetensors(weights: Weights): Uint8Array {
  const header: Record<string, unknown> = { __metadata__: { format: 'pt' } };
  let offset = 0;
  for (const [name, { shape, data }] of Object.entries(weights)) {
    header[name] = { dtype: 'F32', shape, data_offsets: [offset, (offset += data.byteLength)] };
  }
  const json = Buffer.from(JSON.stringify(header));
  const head = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ');
  head.writeBigUInt64LE(BigInt(head.length - 8));
  json.copy(head, 8);
  const bodies = Object.values(weights).map(({ data }) => Buffer.from(data.buffer, data.byteOffset, data.byteLength));
  return Buffer.concat([head, ...bodies]);
}
