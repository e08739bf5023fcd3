import { LIMITS, type Scored, sum, type TermContribution, TopK } from '@tandem/contracts';
import { idf, saturate } from './bm25';
import { forEachFrequency, type Impacts, impactsOf, type Weighting } from './impacts';
import type { InvertedIndex } from './inverted-index';
import { fold, type Language } from './language';
import { forEachToken, type TokenKind } from './tokens';
import { correct } from './typos';

/** A guess counts for less than a word that was typed. */
const CORRECTION_WEIGHT = 0.7;
/** Each correction scans the dictionary, so a query of nonsense must not ask for many. */
const MAX_CORRECTIONS = 8;

/** Not `Number.MIN_VALUE`: on a thread that has trained a model, the processor reads denormal numbers as 0. */
const LEAST_SCORE = 1e-300;

/** One word of a query, as the documents of one language hold it. */
export interface QueryTerm {
  word: string;
  key: string;
  /** The key without its language. */
  term: string;
  weight: number;
  isCorrection: boolean;
  /** Its place among the query's words. A code has none. */
  position?: number;
}

const NOTHING: Impacts = { ordinals: new Uint32Array(), values: new Float32Array() };

/** Scores queries against an index under one weighting. A term's impacts are computed once between writes. */
export class Scorer {
  private readonly cache = new Map<string, Impacts>();
  /** A search asks about its queries several times, and a correction is dear. */
  private readonly analysed = new Map<string, QueryTerm[]>();
  /** The terms whose scores the accumulator holds. */
  private accumulated?: readonly QueryTerm[];
  private version = -1;
  private accumulator = new Float64Array(0);

  constructor(
    private readonly index: InvertedIndex,
    private readonly weighting: Weighting,
  ) {}

  terms(query: string, { typos }: { typos: boolean }): QueryTerm[] {
    this.forgetIfWritten();
    const key = `${typos} ${query}`;
    if (this.analysed.size > LIMITS.batchQueries) this.analysed.clear();
    if (!this.analysed.has(key)) this.analysed.set(key, this.analyse(query, typos));
    return this.analysed.get(key)!;
  }

  /**
   * Analyses the query once for each language in the index. A word's idf counts its documents in all of them, so that
   * it does not look rare in a language that few documents have. Stop words count only in a query of nothing else.
   */
  private analyse(query: string, typos: boolean): QueryTerm[] {
    const languages = [...this.index.totals.keys()];
    const tokens: { kind: TokenKind; word: string }[] = [];
    forEachToken(query, (kind, start, end) => tokens.push({ kind, word: query.slice(start, end) }));
    const keepsStops = (language: Language): boolean =>
      tokens.every(({ kind, word }) => language.term(kind, word).isStop);
    const keeping = new Set(languages.filter(keepsStops));
    const dfOf = (key: string): number => this.impacts(key).ordinals.length;
    let [corrections, places] = [0, 0];
    return tokens.flatMap(({ kind, word }) => {
      let forms = languages.map((language) => ({ language, ...language.term(kind, word) }));
      if (forms.every(({ language, isStop }) => isStop && !keeping.has(language))) return [];
      const position = kind === 'code' ? undefined : places++;
      const isUnknown = forms.every(({ key, isStop }) => !isStop && dfOf(key) === 0);
      const isCorrection = typos && kind === 'word' && isUnknown && corrections++ < MAX_CORRECTIONS;
      if (isCorrection)
        forms = forms.map((form) => ({
          ...form,
          key: correct(fold(word), form.language, this.index.postings, dfOf) ?? form.key,
        }));
      const weight =
        idf(this.index.ordinals.size, sum(forms.map(({ key }) => dfOf(key)))) * (isCorrection ? CORRECTION_WEIGHT : 1);
      return forms
        .filter(({ language, key, isStop }) => dfOf(key) > 0 && (!isStop || keeping.has(language)))
        .map(({ language, key }) => ({
          word,
          key,
          term: key.slice(language.prefix.length),
          weight,
          isCorrection,
          position,
        }));
    });
  }

  topK(terms: readonly QueryTerm[], k: number, accepts?: (id: string) => boolean): Scored[] {
    const { ids } = this.index;
    const scores = this.scoreAll(terms);
    const top = new TopK(k);
    top.floor = LEAST_SCORE;
    for (let ordinal = 0; ordinal < ids.length; ordinal++) {
      if (scores[ordinal] >= top.floor && (!accepts || accepts(ids[ordinal]!)))
        top.offer(ids[ordinal]!, scores[ordinal]);
    }
    return top.ranked();
  }

  /** A document that shares no term with the query, or is not in the index, scores 0. */
  scores(terms: readonly QueryTerm[], ids: readonly string[]): Scored[] {
    const scores = this.scoreAll(terms);
    return ids.map((id) => ({ id, score: scores[this.index.ordinals.get(id) ?? -1] ?? 0 }));
  }

  /** Every document with a score. */
  matches(terms: readonly QueryTerm[]): string[] {
    const scores = this.scoreAll(terms);
    return this.index.ids.filter((_, ordinal) => scores[ordinal] > 0) as string[];
  }

  /** For each document, the parts that add up to its score. */
  explain(terms: readonly QueryTerm[], ids: readonly string[]): TermContribution[][] {
    const contributions = ids.map((): TermContribution[] => []);
    for (const { word, key, term, weight } of terms) {
      const frequencies = new Map(ids.map((id) => [this.index.ordinals.get(id), [] as [string, number][]]));
      forEachFrequency(this.index, this.weighting, key, (ordinal, field, frequency) =>
        frequencies.get(ordinal)?.push([this.index.fields[field], frequency]),
      );
      ids.forEach((id, i) => {
        const parts = frequencies.get(this.index.ordinals.get(id))!;
        const merged = sum(parts.map(([, frequency]) => frequency));
        const score = weight * saturate(merged, this.weighting.k1);
        const fields = Object.fromEntries(parts.map(([field, frequency]) => [field, (score * frequency) / merged]));
        if (score > 0) contributions[i].push({ word, term, idf: weight, score, fields });
      });
    }
    return contributions;
  }

  /** Adds up impacts a term at a time. The result is reused by the next call. */
  private scoreAll(terms: readonly QueryTerm[]): Float64Array {
    this.forgetIfWritten();
    if (this.accumulated === terms) return this.accumulator;
    this.accumulated = terms;
    const { length } = this.index.ids;
    if (this.accumulator.length < length) this.accumulator = new Float64Array(Math.ceil(length * 1.25));
    const totals = this.accumulator.fill(0);
    for (const { key, weight } of terms) {
      const { ordinals, values } = this.impacts(key);
      for (let i = 0; i < ordinals.length; i++) totals[ordinals[i]] += weight * values[i];
    }
    return totals;
  }

  private forgetIfWritten(): void {
    if (this.version === this.index.version) return;
    this.version = this.index.version;
    this.cache.clear();
    this.analysed.clear();
    this.accumulated = undefined;
  }

  private impacts(key: string): Impacts {
    let impacts = this.cache.get(key);
    if (!impacts && this.index.postings.of(key))
      this.cache.set(key, (impacts = impactsOf(this.index, this.weighting, key)));
    return impacts ?? NOTHING;
  }
}
