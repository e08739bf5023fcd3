import type { LexicalSpec } from '@tandem/contracts';
import { sum } from '@tandem/lists';
import { fieldFrequency, saturate } from './bm25';
import type { InvertedIndex, Totals } from './inverted-index';
import type { Language } from './language';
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

/** What scores are made from. `totals` are the whole collection's, of which the index may hold only a part. */
export interface Scoring {
  index: InvertedIndex;
  weighting: Weighting;
  totals: ReadonlyMap<Language, Totals>;
}

/** One posting's share of its document's merged frequency. */
export function frequencyOf({ index, weighting }: Scoring, totals: Totals, ordinal: number, posting: number): number {
  const { fields, concatenate } = weighting;
  const field = posting >>> FIELD_SHIFT;
  const length = concatenate ? sum(index.lengthsAt(ordinal)) : index.fieldLengths[ordinal * fields.length + field];
  const total = concatenate ? sum(totals.lengths) : totals.lengths[field];
  // A field of nothing but stop words has no length, and counts as one word long.
  const relativeLength = (Math.max(1, length) * totals.documents) / Math.max(1, total);
  return fieldFrequency(posting & FREQUENCY_MASK, relativeLength, fields[field]);
}

export function impactsOf(scoring: Scoring, list: Uint32Array): Impacts {
  const { index, weighting } = scoring;
  const buffer = new ArrayBuffer(list.byteLength);
  const ordinals = new Uint32Array(buffer, 0, list.length / 2);
  const values = new Float32Array(buffer, ordinals.byteLength);
  const hasDead = index.ids.length > index.ordinals.size;
  let df = 0;
  for (let i = 0, totals; i < list.length; i += 2) {
    const ordinal = list[i];
    if (hasDead && index.ids[ordinal] === undefined) continue;
    totals ??= scoring.totals.get(index.languageAt(ordinal))!;
    if (df === 0 || ordinals[df - 1] !== ordinal) ordinals[df++] = ordinal;
    values[df - 1] += frequencyOf(scoring, totals, ordinal, list[i + 1]);
  }
  for (let i = 0; i < df; i++) values[i] = saturate(values[i], weighting.k1);
  return { ordinals: ordinals.subarray(0, df), values };
}

/** The first place, among every `stride`-th of an ascending list, that holds `ordinal` or more. */
export function placeOf(list: Uint32Array, ordinal: number, stride = 1): number {
  let low = 0;
  for (let count = (list.length / stride) | 0; count > 0; count >>= 1) {
    // Without a branch, since the processor could not predict it.
    low += -Number(list[(low + (count >> 1)) * stride] < ordinal) & ((count + 1) >> 1);
  }
  return low * stride;
}
