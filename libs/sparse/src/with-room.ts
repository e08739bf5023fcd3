/** The array itself if it is long enough, and otherwise a copy with room to grow. */
export function withRoom(array: Uint32Array<ArrayBuffer>, length: number): Uint32Array<ArrayBuffer> {
  if (length <= array.length) return array;
  const grown = new Uint32Array(Math.ceil(1.5 * length));
  grown.set(array);
  return grown;
}

/** Stored bytes as an array that has room for the first writes. Memory that is never written costs nothing. */
export function loaded(stored: ArrayBufferView): Uint32Array<ArrayBuffer> {
  const array = new Uint32Array(Math.ceil((1.25 * stored.byteLength) / 4) + 1);
  new Uint8Array(array.buffer).set(new Uint8Array(stored.buffer, stored.byteOffset, stored.byteLength));
  return array;
}
