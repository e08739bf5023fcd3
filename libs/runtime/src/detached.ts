/** A copy of a slice of a string. The slice itself would keep the whole string in memory for as long as it is held. */
export function detached(slice: string): string {
  return Buffer.from(slice, 'utf16le').toString('utf16le');
}
