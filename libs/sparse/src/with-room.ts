/** The array itself if it is long enough, and otherwise a copy with room to grow. */
export function withRoom(array: Uint32Array<ArrayBuffer>, length: number): Uint32Array<ArrayBuffer> {
  if (length <= array.length) return array;
  const grown = new Uint32Array(Math.ceil(1.5 * length));
  grown.set(array);
  return grown;
}
