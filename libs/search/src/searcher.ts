import {
  type Method,
  methodsOf,
  type ReleaseSpec,
  type SearchOptions,
  type SearchResult,
  TandemError,
} from '@tandem/contracts';
import { inGroupsOf } from '@tandem/lists';
import { pause } from '@tandem/runtime';
import { Presentation } from './presentation';
import { rank } from './ranking';
import { DEFAULT_DEPTH, type Parts, Retrieval, type RetrievalOptions } from './retrieval';

/** A larger batch goes in parts, which bounds its memory and what it puts ahead of others at the encoder. */
const QUERIES_AT_ONCE = 32;

/** The one query pipeline. Serving, mining and evaluation all go through it. */
export class Searcher {
  readonly methods: Method[];

  constructor(
    readonly spec: ReleaseSpec,
    readonly parts: Parts,
  ) {
    this.methods = methodsOf(spec);
  }

  async search(texts: readonly string[], options: SearchOptions): Promise<SearchResult[]> {
    const method = this.methodFor(options);
    const depth = options.depth ?? Math.max(DEFAULT_DEPTH, options.limit);
    const results: SearchResult[] = [];
    for (const group of inGroupsOf(QUERIES_AT_ONCE, texts)) {
      const retrieval = this.retrieve(group, [method], { ...options, depth });
      for (const [i, ranking] of (await rank(retrieval, method)).entries()) {
        if (results.length) await pause();
        results.push({ method, ...(await new Presentation(retrieval, i, ranking).result(options)) });
      }
    }
    return results;
  }

  /** Begins a batch of queries that `methods` are to rank. */
  retrieve(texts: readonly string[], methods: readonly Method[], options: RetrievalOptions = {}): Retrieval {
    const lacking = methods.find((method) => !this.methods.includes(method));
    if (!lacking) return new Retrieval(this.spec, this.parts, texts, options);
    const cause =
      this.parts.dense || lacking === 'ranker'
        ? 'a tuning run on judgments fits it, and this release was not made by one'
        : 'the collection has no model';
    throw new TandemError('PRECONDITION_FAILED', `The method ${lacking} is not available: ${cause}.`);
  }

  /** An option that the method would ignore is a mistake. */
  private methodFor({ method, alpha, normalisation }: SearchOptions): Method {
    const chosen = method ?? (alpha === undefined && !normalisation ? this.spec.method : 'static');
    if (alpha !== undefined && chosen !== 'static' && chosen !== 'leser') {
      throw new TandemError('BAD_REQUEST', `alpha applies to static and leser, not to ${chosen}.`);
    }
    if (normalisation && chosen !== 'static')
      throw new TandemError('BAD_REQUEST', `normalisation applies to static, not to ${chosen}.`);
    return chosen;
  }
}
