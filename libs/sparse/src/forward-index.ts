import { loaded, withRoom } from './with-room';

/**
 * Each document's words in order, as term numbers, without stop words and codes. Its fields follow one another, so
 * their lengths say where each ends.
 */
export class ForwardIndex {
  private readonly starts = [0];
  private end = 0;

  constructor(private words = new Uint32Array(1024)) {}

  static load(words: Uint32Array, documentLengths: Iterable<number>): ForwardIndex {
    const index = new ForwardIndex(loaded(words));
    for (const length of documentLengths) index.starts.push((index.end += length));
    return index;
  }

  append(term: number): void {
    if (this.end === this.words.length) this.words = withRoom(this.words, this.end + 1);
    this.words[this.end++] = term;
  }

  endDocument(): void {
    this.starts.push(this.end);
  }

  /** Valid until the next write. */
  of(ordinal: number): Uint32Array {
    return this.words.subarray(this.starts[ordinal], this.starts[ordinal + 1]);
  }

  /** The words of the given documents end to end, each replaced by its entry in `renumbered`. */
  packed(ordinals: readonly number[], renumbered: Uint32Array): Uint32Array {
    const words = new Uint32Array(this.end);
    let end = 0;
    for (const ordinal of ordinals) {
      for (let i = this.starts[ordinal]; i < this.starts[ordinal + 1]; i++) words[end++] = renumbered[this.words[i]];
    }
    return words.subarray(0, end);
  }
}
