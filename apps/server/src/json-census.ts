import { LIMITS } from '@tandem/contracts';

const [QUOTE, BACKSLASH, COMMA, COLON, LIST, LIST_END, OBJECT, OBJECT_END] = Buffer.from('"\\,:[]{}');
/** No input is nested nearly this deep. */
const MAX_DEPTH = 256;
/** V8 does not hash a longer string, so an object with many such names takes quadratic time. */
const MAX_NAME_BYTES = 16_000;

/**
 * Counts the values in JSON as it arrives. Parsing cannot be interrupted, and takes time and memory for each value: a
 * body of nothing but empty lists grows twentyfold. Whether the JSON is valid is left to the parser.
 */
export class JsonCensus {
  values = 1;
  /** Why the JSON must not be parsed. */
  excess?: string;
  /** The items so far of each list or object that is open. */
  private readonly items: number[] = [];
  private isInString = false;
  private isEscaped = false;
  private stringBytes = 0;

  add(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length && !this.excess;)
      if (this.isInString) at = this.skipString(chunk, at);
      else this.read(chunk[at++]);
  }

  private skipString(chunk: Uint8Array, start: number): number {
    let at = start + Number(this.isEscaped);
    while (at < chunk.length && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
    this.isEscaped = at > chunk.length;
    this.isInString = at >= chunk.length;
    this.stringBytes += Math.min(at, chunk.length) - start;
    return at + 1;
  }

  private read(byte: number): void {
    const { items } = this;
    if (byte === QUOTE) {
      this.isInString = true;
      this.stringBytes = 0;
    } else if (byte === COLON) {
      if (this.stringBytes > MAX_NAME_BYTES) this.excess = `a name of over ${MAX_NAME_BYTES} bytes`;
    } else if (byte === LIST_END || byte === OBJECT_END) {
      items.pop();
    } else if (byte === COMMA || byte === LIST || byte === OBJECT) {
      if (byte !== COMMA) items.push(0);
      if (items.length > MAX_DEPTH) this.excess = `lists or objects nested over ${MAX_DEPTH} deep`;
      if (++items[items.length - 1] > LIMITS.listItems)
        this.excess = `a list or object of over ${LIMITS.listItems} items`;
      if (++this.values > LIMITS.requestValues) this.excess = `over ${LIMITS.requestValues} values`;
    }
  }
}
