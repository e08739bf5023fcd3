import { sum } from '@tandem/lists';
import { type Language, type QueryTerm, queryTerms, type Totals } from '@tandem/sparse';
import { LRUCache } from 'lru-cache';
import { type StoredDocuments, termToken } from './stored-documents';

/** In characters, where an entry counts for some besides its text. */
const REMEMBERED = { terms: 8_000_000, queries: 8_000_000, perEntry: 64 };
const SUGGESTIONS = { size: 64, suggest_mode: 'always', max_term_freq: 2 ** 30, min_word_length: 1, accuracy: 0 };

function charactersOf(texts: readonly string[]): number {
  return sum(texts.map(({ length }) => length + REMEMBERED.perEntry));
}

/** The collection's statistics as of one write. A term's are fetched when a query first needs them. */
export class RemoteDictionary {
  readonly size: number;
  private known = { dfs: new Map<string, number>(), near: new Map<string, string[]>(), characters: 0 };
  private readonly analysed = new LRUCache<string, QueryTerm[]>({
    maxSize: REMEMBERED.queries,
    sizeCalculation: (terms, query) => charactersOf([query, ...terms.map(({ key }) => key)]),
  });

  constructor(
    private readonly stored: StoredDocuments,
    readonly totals: ReadonlyMap<Language, Totals>,
  ) {
    this.size = sum([...totals.values()].map(({ documents }) => documents));
  }

  async terms(query: string, options: { typos: boolean }): Promise<QueryTerm[]> {
    const key = `${options.typos} ${query}`;
    const terms = this.analysed.get(key) ?? (await this.analyse(query, options));
    this.analysed.set(key, terms);
    return terms;
  }

  /** The analysis is tried, and what it asked for is fetched, until it asks for nothing new. */
  private async analyse(query: string, options: { typos: boolean }): Promise<QueryTerm[]> {
    if (this.known.characters > REMEMBERED.terms) this.known = { dfs: new Map(), near: new Map(), characters: 0 };
    const { known } = this;
    const { dfs, near } = known;
    for (;;) {
      const [uncounted, unsought] = [new Set<string>(), new Map<string, number>()];
      const terms = queryTerms(
        query,
        {
          documents: this.size,
          languages: [...this.totals.keys()],
          // A term is taken to exist until it has been counted, so that it is not corrected.
          df: (key) => dfs.get(key) ?? (uncounted.add(key) && 1),
          near: (key, edits) => near.get(key) ?? (unsought.set(key, edits) && []),
        },
        options,
      );
      if (uncounted.size + unsought.size === 0) return terms;
      const answers = await this.stored.index.search([
        ...[...uncounted].map((key) => ({
          size: 0,
          track_total_hits: true,
          query: { term: { terms: termToken(key) } },
        })),
        ...[...unsought].map(([text, edits]) => {
          const term = { ...SUGGESTIONS, field: 'terms', max_edits: edits, prefix_length: text.indexOf(' ') + 1 };
          return { size: 0, suggest: { near: { text, term } } };
        }),
      ]);
      for (const key of uncounted) dfs.set(key, answers.shift()!.hits.total.value);
      for (const key of unsought.keys())
        near.set(
          key,
          answers.shift()!.suggest.near[0].options.map(({ text }) => text),
        );
      known.characters += charactersOf([
        ...uncounted,
        ...[...unsought.keys()].flatMap((key) => [key, ...near.get(key)!]),
      ]);
    }
  }
}
