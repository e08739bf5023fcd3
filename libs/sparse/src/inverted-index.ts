import {
  aligned,
  binaryFormat,
  type Document,
  fieldText,
  type LexicalSpec,
  type Scored,
  TopK,
} from '@tandem/contracts';
import { type Analyser, analyserFor } from './analyser';
import { fieldFrequency, idf, saturate } from './bm25';
import { FIELD_SHIFT, FREQUENCY_MASK, Postings, type StoredPostings } from './postings';

interface StoredIndex {
  ids: string[];
  fieldLengths: Uint32Array;
  postings: StoredPostings;
}

/** A term's score in each live document that has it, by ascending ordinal. */
interface Impacts {
  ordinals: Uint32Array;
  scores: Float32Array;
}

const format = binaryFormat<StoredIndex>('inverted-index', 1);
const MIN_DEAD_TO_COMPACT = 64;

/**
 * A BM25F index that takes updates. A replaced or deleted document only loses its ordinal; statistics are counted
 * over the live ordinals when a term is first searched, so scores always equal a fresh build's.
 */
export class InvertedIndex {
  /** By ordinal. A dead ordinal has no id. */
  private ids: (string | undefined)[] = [];
  private ordinals = new Map<string, number>();
  /** By ordinal, then field. */
  private fieldLengths: number[] = [];
  private totalLengths: number[];
  private postings = new Postings();
  private readonly impacts = new Map<string, Impacts>();
  private accumulator = new Float64Array(0);
  private readonly analyse: Analyser;

  constructor(
    private readonly spec: LexicalSpec,
    saved?: Uint8Array,
  ) {
    this.analyse = analyserFor(spec.language);
    this.totalLengths = spec.fields.map(() => 0);
    if (saved) this.restore(format.decode(saved));
  }

  set(document: Document): void {
    this.delete(document.id);
    this.impacts.clear();
    const ordinal = this.ids.push(document.id) - 1;
    this.ordinals.set(document.id, ordinal);
    this.spec.fields.forEach(({ name }, field) => {
      const terms = this.analyse(fieldText(document, name));
      for (const term of terms) this.postings.count(term, ordinal, field);
      this.fieldLengths.push(terms.length);
      this.totalLengths[field] += terms.length;
    });
  }

  delete(id: string): void {
    const ordinal = this.ordinals.get(id);
    if (ordinal === undefined) return;
    this.impacts.clear();
    this.ordinals.delete(id);
    this.ids[ordinal] = undefined;
    this.lengthsOf(ordinal).forEach((length, field) => (this.totalLengths[field] -= length));
    if (this.ids.length > 2 * this.ordinals.size + MIN_DEAD_TO_COMPACT) this.restore(this.packed());
  }

  topK(query: string, k: number): Scored[] {
    const scores = this.scoreAll(query);
    const top = new TopK(k);
    top.floor = Number.MIN_VALUE;
    for (let ordinal = 0; ordinal < this.ids.length; ordinal++) {
      if (scores[ordinal] >= top.floor) top.offer(this.ids[ordinal]!, scores[ordinal]);
    }
    return top.ranked();
  }

  /** A document that shares no term with the query, or is not in the index, scores 0. */
  scores(query: string, ids: readonly string[]): number[] {
    const scores = this.scoreAll(query);
    return ids.map((id) => scores[this.ordinals.get(id) ?? -1] ?? 0);
  }

  save(): Uint8Array {
    return format.encode(this.packed());
  }

  /** Adds up precomputed impacts a term at a time. The result is reused by the next call. */
  private scoreAll(query: string): Float64Array {
    if (this.accumulator.length < this.ids.length)
      this.accumulator = new Float64Array(Math.ceil(this.ids.length * 1.25));
    const totals = this.accumulator.fill(0);
    for (const term of this.analyse(query)) {
      const impacts = this.impactsOf(term);
      if (!impacts) continue;
      const { ordinals, scores } = impacts;
      for (let i = 0; i < ordinals.length; i++) totals[ordinals[i]] += scores[i];
    }
    return totals;
  }

  private impactsOf(term: string): Impacts | undefined {
    const cached = this.impacts.get(term);
    if (cached) return cached;
    const list = this.postings.of(term);
    if (!list) return undefined;
    const { fields, k1 } = this.spec;
    const ordinals = new Uint32Array(list.length / 2);
    const frequencies = new Float32Array(list.length / 2);
    let df = 0;
    for (let i = 0; i < list.length; i += 2) {
      const ordinal = list[i];
      if (this.ids[ordinal] === undefined) continue;
      if (df === 0 || ordinals[df - 1] !== ordinal) ordinals[df++] = ordinal;
      const field = list[i + 1] >>> FIELD_SHIFT;
      const length = this.fieldLengths[ordinal * fields.length + field];
      const relativeLength = (length * this.ordinals.size) / this.totalLengths[field];
      frequencies[df - 1] += fieldFrequency(list[i + 1] & FREQUENCY_MASK, relativeLength, fields[field]);
    }
    const weight = idf(this.ordinals.size, df);
    const scores = frequencies.subarray(0, df).map((frequency) => weight * saturate(frequency, k1));
    const impacts = { ordinals: ordinals.subarray(0, df), scores };
    this.impacts.set(term, impacts);
    return impacts;
  }

  private lengthsOf(ordinal: number): number[] {
    const count = this.spec.fields.length;
    return this.fieldLengths.slice(ordinal * count, (ordinal + 1) * count);
  }

  private packed(): StoredIndex {
    const live = [...this.ordinals.values()];
    const renumbered = new Int32Array(this.ids.length).fill(-1);
    live.forEach((ordinal, i) => (renumbered[ordinal] = i));
    return {
      ids: [...this.ordinals.keys()],
      fieldLengths: Uint32Array.from(live.flatMap((ordinal) => this.lengthsOf(ordinal))),
      postings: this.postings.packed(renumbered),
    };
  }

  private restore({ ids, fieldLengths, postings }: StoredIndex): void {
    this.ids = ids;
    this.ordinals = new Map(ids.map((id, ordinal) => [id, ordinal]));
    this.fieldLengths = [...new Uint32Array(aligned(fieldLengths))];
    this.totalLengths.fill(0);
    this.fieldLengths.forEach((length, i) => (this.totalLengths[i % this.totalLengths.length] += length));
    this.postings = Postings.load(postings);
  }
}
