import type { Scored, TermContribution } from '@tandem/contracts';
import { sum, TopK } from '@tandem/lists';
import { analysedQueries } from './analysed-queries';
import { saturate } from './bm25';
import { frequencyOf, type Impacts, impactsOf, placeOf, type Scoring, type Weighting } from './impacts';
import type { InvertedIndex } from './inverted-index';
import { FIELD_SHIFT } from './postings';
import { type QueryTerm, queryTerms } from './query-terms';
import { sweep } from './sweep';

const NOTHING: Impacts = { ordinals: new Uint32Array(), values: new Float32Array() };

/** Past this many terms, merging a query's repeats costs less than it may save. */
const MANY_TERMS = 256;

/** The same sum with each term once, so that a long query reads no list of documents twice. */
function withoutRepeats(terms: readonly QueryTerm[]): readonly Pick<QueryTerm, 'key' | 'weight'>[] {
  if (terms.length <= MANY_TERMS) return terms;
  const weights = new Map<string, number>();
  for (const { key, weight } of terms) weights.set(key, (weights.get(key) ?? 0) + weight);
  return [...weights].map(([key, weight]) => ({ key, weight }));
}

/** Scores queries against an index under one weighting. A term's impacts are computed once between writes. */
export class Scorer implements Scoring {
  private readonly cache = new Map<string, Impacts>();
  /** Without typos, and with. */
  private readonly analysed: ReturnType<typeof analysedQueries>[] = [];
  private version = -1;

  constructor(
    readonly index: InvertedIndex,
    readonly weighting: Weighting,
    readonly totals: Scoring['totals'] = index.totals,
  ) {}

  terms(query: string, options: { typos: boolean }): QueryTerm[] {
    this.forgetIfWritten();
    const analysed = (this.analysed[Number(options.typos)] ??= analysedQueries());
    const known = analysed.get(query);
    if (known) return known;
    const { ordinals, totals, postings } = this.index;
    const terms = queryTerms(
      query,
      {
        documents: ordinals.size,
        languages: [...totals.keys()],
        df: (key) => this.impacts(key).ordinals.length,
        near: (key, edits) => postings.near(key, edits),
      },
      options,
    );
    analysed.set(query, terms);
    return terms;
  }

  topK(terms: readonly QueryTerm[], k: number, accepts?: (id: string) => boolean): Scored[] {
    const top = new TopK(k);
    this.sweep(terms, (id, score) => {
      if (!accepts || accepts(id)) top.offer(id, score);
      return top.floor;
    });
    return top.ranked();
  }

  /** A document that shares no term with the query, or is not in the index, scores 0. */
  scores(terms: readonly QueryTerm[], ids: readonly string[]): Scored[] {
    const wanted = ids.map((id) => this.index.ordinals.get(id) ?? -1);
    const scores = ids.map(() => 0);
    for (const { key, weight } of withoutRepeats(terms)) {
      const { ordinals, values } = this.impacts(key);
      for (let i = 0; i < wanted.length; i++) {
        const place = placeOf(ordinals, wanted[i]);
        if (place < ordinals.length && ordinals[place] === wanted[i]) scores[i] += weight * values[place];
      }
    }
    return ids.map((id, i) => ({ id, score: scores[i] }));
  }

  /** Every document with a score. */
  matches(terms: readonly QueryTerm[]): string[] {
    const ids: string[] = [];
    this.sweep(terms, (id) => ids.push(id) && 0);
    return ids;
  }

  /** For each document, the parts that add up to its score. */
  explain(terms: readonly QueryTerm[], ids: readonly string[]): TermContribution[][] {
    const { index } = this;
    return ids.map((id) => {
      const ordinal = index.ordinals.get(id) ?? -1;
      return terms.flatMap(({ word, key, term, weight }) => {
        const list = index.postings.of(key) ?? NOTHING.ordinals;
        const parts: [string, number][] = [];
        for (let at = placeOf(list, ordinal, 2); list[at] === ordinal; at += 2) {
          const frequency = frequencyOf(this, this.totals.get(index.languageAt(ordinal))!, ordinal, list[at + 1]);
          parts.push([index.fields[list[at + 1] >>> FIELD_SHIFT], frequency]);
        }
        const merged = sum(parts.map(([, frequency]) => frequency));
        const score = weight * saturate(merged, this.weighting.k1);
        const fields = Object.fromEntries(parts.map(([field, frequency]) => [field, (score * frequency) / merged]));
        return score > 0 ? { word, term, idf: weight, score, fields } : [];
      });
    });
  }

  private sweep(terms: readonly QueryTerm[], offer: (id: string, score: number) => number): void {
    const { ids } = this.index;
    const cursors = withoutRepeats(terms).map(({ key, weight }) => ({ impacts: this.impacts(key), weight, at: 0 }));
    sweep(cursors, ids as string[], offer);
  }

  private forgetIfWritten(): void {
    if (this.version === this.index.version) return;
    this.version = this.index.version;
    this.cache.clear();
    this.analysed.length = 0;
  }

  private impacts(key: string): Impacts {
    this.forgetIfWritten();
    let impacts = this.cache.get(key);
    const list = impacts ? undefined : this.index.postings.of(key);
    if (list) this.cache.set(key, (impacts = impactsOf(this, list)));
    return impacts ?? NOTHING;
  }
}
