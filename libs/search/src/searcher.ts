import type { Method, ReleaseSpec, SearchOptions, SearchResult } from '@tandem/contracts';
import { methodsOf, TandemError } from '@tandem/contracts';
import { softmax } from '@tandem/qdap/serving';
import { Presentation } from './presentation';
import { rank } from './ranking';
import { DEFAULT_DEPTH, type Parts, Retrieval, type RetrievalOptions } from './retrieval';

const DEFAULT_FACET_SIZE = 20;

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
    const { offset, limit, facets, facetSize = DEFAULT_FACET_SIZE } = options;
    const method = this.methodFor(options);
    const retrieval = this.retrieve(texts, [method], {
      ...options,
      depth: options.depth ?? Math.max(DEFAULT_DEPTH, limit),
    });
    const { lexical } = this.parts;
    const results: SearchResult[] = [];
    for (const [i, ranking] of (await rank(retrieval, method)).entries()) {
      const { hits, alpha, logits, blend } = ranking;
      const corrections = blend.lexical ? await lexical.corrections(texts[i], retrieval.lexicalOptions) : [];
      results.push({
        hits: await new Presentation(retrieval, i, ranking).hits(hits.slice(offset, offset + limit), options),
        total: hits.length,
        method,
        alpha,
        distribution: options.explain && logits ? softmax(logits) : undefined,
        corrections: corrections.length ? corrections : undefined,
        ...(facets && (await lexical.facets(texts[i], facets, facetSize, retrieval.lexicalOptions))),
      });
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
