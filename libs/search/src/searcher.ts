import {
  idsOf,
  type Method,
  METHODS,
  type ReleaseSpec,
  type Scored,
  type SearchOptions,
  TandemError,
} from '@tandem/contracts';
import type { Encoder } from '@tandem/dense';
import { type Candidates, mixOf, rrf } from '@tandem/fusion';
import { type AlphaPredictor, predictAlpha } from '@tandem/qdap';
import type { Index } from './indexes';

/** How many documents each side brings to a fusion. It never depends on the page, so pages agree. */
export const FUSION_DEPTH = 100;

/** A release's models and the indexes they search. */
export interface Parts {
  lexical: Index<string>;
  dense?: { encoder: Encoder; index: Index<Float32Array> };
  qdapS?: AlphaPredictor;
  qdapL?: { encoder: Encoder; predictor: AlphaPredictor };
}

export interface Retrieved {
  text: string;
  vector: Float32Array;
  candidates: Candidates;
}

export interface Ranking {
  hits: Scored[];
  /** The weight of the dense side, for the methods that have one. */
  alpha?: number;
}

/** The one query pipeline. Serving, mining and evaluation all go through it. */
export class Searcher {
  readonly methods: Method[];

  constructor(
    readonly spec: ReleaseSpec,
    readonly parts: Parts,
  ) {
    const lacks: Partial<Record<Method, boolean>> = { 'qdap-s': !parts.qdapS, 'qdap-l': !parts.qdapL };
    this.methods = parts.dense ? METHODS.filter((method) => !lacks[method]) : ['bm25'];
  }

  async search(texts: readonly string[], options: SearchOptions): Promise<(Ranking & { method: Method })[]> {
    const { offset, limit, alpha } = options;
    const method = options.method ?? (alpha === undefined ? this.spec.method : 'static');
    if (alpha !== undefined && method !== 'static') {
      throw new TandemError('BAD_REQUEST', `alpha applies to the static method, not to ${method}.`);
    }
    const [rankings] = await this.rank(texts, [method], offset + limit, alpha);
    return rankings.map((ranking) => ({ ...ranking, method, hits: ranking.hits.slice(offset) }));
  }

  /** Ranks each text by each method, retrieving once. The result is by method, then text. */
  async rank(
    texts: readonly string[],
    methods: readonly Method[],
    k: number,
    alpha = this.spec.alpha,
  ): Promise<Ranking[][]> {
    for (const method of methods) this.require(method);
    const { lexical, dense, qdapS, qdapL } = this.parts;
    let encoding: Promise<Float32Array[]> | undefined;
    let retrieval: Promise<Retrieved[]> | undefined;
    const vectors = (): Promise<Float32Array[]> => (encoding ??= dense!.encoder.embedQueries(texts));
    const retrieved = (): Promise<Retrieved[]> => (retrieval ??= this.retrieve(texts, { vectors: vectors() }));
    const plain = (lists: Scored[][]): Ranking[] => lists.map((hits) => ({ hits }));
    const mixed = async (alphas: Promise<number[]> | number[]): Promise<Ranking[]> => {
      const [queries, weights] = await Promise.all([retrieved(), alphas]);
      return queries.map(({ candidates }, i) => ({ hits: mixOf(candidates)(weights[i], k), alpha: weights[i] }));
    };
    const predicted = async (predictor: AlphaPredictor, inputs: Promise<Float32Array[]>): Promise<number[]> =>
      (await inputs).map((vector) => predictAlpha(predictor, vector));

    const rankers: Record<Method, () => Promise<Ranking[]>> = {
      bm25: async () => plain(await lexical.topK(texts, k)),
      dense: async () => plain(await dense!.index.topK(await vectors(), k)),
      rrf: async () => plain((await retrieved()).map(({ candidates }) => rrf(candidates, k))),
      static: () => mixed(texts.map(() => alpha)),
      'qdap-s': () => mixed(predicted(qdapS!, vectors())),
      'qdap-l': () => mixed(predicted(qdapL!.predictor, qdapL!.encoder.embedQueries(texts))),
    };
    const results = await Promise.all(methods.map((method) => rankers[method]()));
    // Blank text still has a vector, but nothing answers it.
    return results.map((rankings) => rankings.map((ranking, i) => (texts[i].trim() ? ranking : { hits: [] })));
  }

  /** Each side's best documents, and both true scores for their union and for any ids in `include`. */
  async retrieve(
    texts: readonly string[],
    options: { include?: readonly string[][]; vectors?: Promise<Float32Array[]> } = {},
  ): Promise<Retrieved[]> {
    this.require('dense');
    const { lexical, dense } = this.parts;
    const [vectors, lexicalTop] = await Promise.all([
      options.vectors ?? dense!.encoder.embedQueries(texts),
      lexical.topK(texts, FUSION_DEPTH),
    ]);
    const denseTop = await dense!.index.topK(vectors, FUSION_DEPTH);
    const unions = texts.map((_, i) => [
      ...new Set([...idsOf(denseTop[i]), ...idsOf(lexicalTop[i]), ...(options.include?.[i] ?? [])]),
    ]);
    const [denseUnion, lexicalUnion] = await Promise.all([
      dense!.index.scores(vectors, unions),
      lexical.scores(texts, unions),
    ]);
    return texts.map((text, i) => ({
      text,
      vector: vectors[i],
      candidates: {
        dense: { top: denseTop[i], union: denseUnion[i] },
        lexical: { top: lexicalTop[i], union: lexicalUnion[i] },
      },
    }));
  }

  private require(method: Method): void {
    if (this.methods.includes(method)) return;
    const cause = this.parts.dense
      ? 'a tuning run fits it, and this release was not made by one'
      : 'the collection has no model';
    throw new TandemError('PRECONDITION_FAILED', `The method ${method} is not available: ${cause}.`);
  }
}
