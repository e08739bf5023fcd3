import { type LexicalSpec, sum } from '@tandem/contracts';
import { fieldFrequency, saturate } from './bm25';
import type { InvertedIndex } from './inverted-index';
import { FIELD_SHIFT, FREQUENCY_MASK } from './postings';

/** BM25F's parameters. With `concatenate`, the fields count as one, which is plain BM25. */
export interface Weighting extends Pick<LexicalSpec, 'k1' | 'fields'> {
  concatenate?: boolean;
}

/** A term's saturated frequency in each live document that has it, by ascending ordinal. Times idf, it is a score. */
export interface Impacts {
  ordinals: Uint32Array;
  values: Float32Array;
}

/** Calls back with each live posting's share of its document's merged frequency. */
export function forEachFrequency(
  index: InvertedIndex,
  { fields, concatenate }: Weighting,
  term: string,
  onPosting: (ordinal: number, field: number, frequency: number) => void,
): void {
  const list = index.postings.of(term) ?? [];
  for (let i = 0, totals; i < list.length; i += 2) {
    const ordinal = list[i];
    if (index.ids[ordinal] === undefined) continue;
    totals ??= index.totals.get(index.languageAt(ordinal))!;
    const field = list[i + 1] >>> FIELD_SHIFT;
    const length = concatenate ? sum(index.lengthsAt(ordinal)) : index.fieldLengths[ordinal * fields.length + field];
    const total = concatenate ? sum(totals.lengths) : totals.lengths[field];
    // A field of nothing but stop words has no length, and counts as one word long.
    const relativeLength = (Math.max(1, length) * totals.documents) / Math.max(1, total);
    onPosting(ordinal, field, fieldFrequency(list[i + 1] & FREQUENCY_MASK, relativeLength, fields[field]));
  }
}

export function impactsOf(index: InvertedIndex, weighting: Weighting, term: string): Impacts {
  const postings = (index.postings.of(term)?.length ?? 0) / 2;
  const ordinals = new Uint32Array(postings);
  const frequencies = new Float32Array(postings);
  let df = 0;
  forEachFrequency(index, weighting, term, (ordinal, _, frequency) => {
    if (df === 0 || ordinals[df - 1] !== ordinal) ordinals[df++] = ordinal;
    frequencies[df - 1] += frequency;
  });
  const values = frequencies.subarray(0, df).map((frequency) => saturate(frequency, weighting.k1));
  return { ordinals: ordinals.subarray(0, df), values };
}
