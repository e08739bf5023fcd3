import type { Method, ReleaseSpec, SearchOptions, SearchResult } from '@tandem/contracts';
import { inGroupsOf } from '@tandem/lists';
import { pause } from '@tandem/runtime';
import { Presentation } from './presentation';
import { rank } from './ranking';
import { DEFAULT_DEPTH, type Parts, Retrieval, type RetrievalOptions } from './retrieval';

/** A larger batch goes in parts, which bounds its memory and what it puts ahead of others at the encoder. */
const QUERIES_AT_ONCE = 32;

/** The one query pipeline. Serving, mining and evaluation all go through it. */
export class Searcher {
  constructor(
    readonly spec: ReleaseSpec,
    readonly parts: Parts,
  ) {}

  get methods(): Method[] {
    return this.parts.methods.available;
  }

  async search(texts: readonly string[], options: SearchOptions): Promise<SearchResult[]> {
    const method = this.parts.methods.chosenBy(options);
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

  /** Begins a batch of queries that `methods` are to rank. Throws if one of them is unavailable. */
  retrieve(texts: readonly string[], methods: readonly Method[], options: RetrievalOptions = {}): Retrieval {
    for (const method of methods) this.parts.methods.get(method);
    return new Retrieval(this.spec, this.parts, texts, options);
  }
}
