import { LIMITS, sum } from '@tandem/contracts';
import { type Language, type QueryTerm, queryTerms, type Totals } from '@tandem/sparse';
import { type StoredDocuments, termToken } from './stored-documents';

const MAX_REMEMBERED = 100_000;
const SUGGESTIONS = { size: 64, suggest_mode: 'always', max_term_freq: 2 ** 30, min_word_length: 1, accuracy: 0 };

/** The collection's statistics as of one write. A term's are fetched when a query first needs them. */
export class RemoteDictionary {
  readonly size: number;
  private known = { dfs: new Map<string, number>(), near: new Map<string, string[]>() };
  private readonly analysed = new Map<string, QueryTerm[]>();

  constructor(
    private readonly stored: StoredDocuments,
    readonly totals: ReadonlyMap<Language, Totals>,
  ) {
    this.size = sum([...totals.values()].map(({ documents }) => documents));
  }

  async terms(query: string, options: { typos: boolean }): Promise<QueryTerm[]> {
    const key = `${options.typos} ${query}`;
    const terms = this.analysed.get(key) ?? (await this.analyse(query, options));
    if (this.analysed.size > LIMITS.batchQueries) this.analysed.clear();
    this.analysed.set(key, terms);
    return terms;
  }

  /** The analysis is tried, and what it asked for is fetched, until it asks for nothing new. */
  private async analyse(query: string, options: { typos: boolean }): Promise<QueryTerm[]> {
    if (this.known.dfs.size > MAX_REMEMBERED) this.known = { dfs: new Map(), near: new Map() };
    const { dfs, near } = this.known;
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
    }
  }
}
