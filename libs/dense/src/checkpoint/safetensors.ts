import type { HostTensor, Named } from '@tandem/compute/serving';
import { aligned, TandemError } from '@tandem/contracts';
import { z } from 'zod';

export type Weights = Named<HostTensor<Float32Array>>;

const entrySchema = z.object({ dtype: z.string(), shape: z.array(z.int()), data_offsets: z.tuple([z.int(), z.int()]) });

function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  return (bits >> 15 ? -1 : 1) * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

const DECODERS = new Map<string, (buffer: ArrayBuffer) => Float32Array>([
  ['F32', (buffer) => new Float32Array(buffer)],
  ['F16', (buffer) => new Float32Array(new Uint16Array(buffer)).map(fromHalf)],
  ['BF16', (buffer) => new Float32Array(new Uint32Array(new Uint16Array(buffer)).map((bits) => bits << 16).buffer)],
]);

/** Reads the floating-point tensors as float32. Others, such as stored position ids, are not weights. */
export function readSafetensors(bytes: Uint8Array): Weights {
  try {
    const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    const dataStart = 8 + Number(file.readBigUInt64LE());
    const weights: Weights = {};
    for (const [name, entry] of Object.entries(JSON.parse(file.toString('utf8', 8, dataStart)) as object)) {
      if (name === '__metadata__') continue;
      const { dtype, shape, data_offsets: offsets } = entrySchema.parse(entry);
      if (dataStart + offsets[1] > file.length) throw new RangeError(`${name} ends after the file does`);
      const data = DECODERS.get(dtype)?.(aligned(file.subarray(dataStart + offsets[0], dataStart + offsets[1])));
      if (data) weights[name] = { shape, data };
    }
    return weights;
  } catch (cause) {
    throw new TandemError('BAD_REQUEST', 'model.safetensors is cut short or is not a safetensors file.', { cause });
  }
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
