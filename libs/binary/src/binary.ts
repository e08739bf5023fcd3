import { decode, encode } from '@msgpack/msgpack';
import { TandemError } from '@tandem/contracts';

/**
 * A stored format: MessagePack, tagged with its kind and version. Typed arrays come back as little-endian bytes.
 * `migrations` turns the body of each earlier version into today's.
 */
export function binaryFormat<T>(
  kind: string,
  version: number,
  migrations: Record<number, (body: never) => T> = {},
): { encode(body: T): Uint8Array; decode(bytes: Uint8Array): T } {
  return {
    encode: (body) => encode({ kind, version, body }),
    decode(bytes) {
      const stored = decode(bytes) as { kind: string; version: number; body: T };
      if (stored.kind === kind && stored.version === version) return stored.body;
      if (stored.kind === kind && stored.version in migrations) return migrations[stored.version](stored.body as never);
      const found = `${stored.kind} version ${stored.version}`;
      throw new TandemError('PRECONDITION_FAILED', `Expected ${kind} version ${version}, but found ${found}.`);
    },
  };
}

/** Copies bytes into a buffer of their own, which is aligned for any typed array. */
export function aligned(bytes: ArrayBufferView): ArrayBuffer {
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength).slice().buffer;
}
