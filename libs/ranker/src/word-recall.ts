import type { Matches } from '@tandem/contracts';
import { mean } from '@tandem/lists';

/** For each word of one judged query, the share of its relevant documents that have the word. */
export type Recalls = ReadonlyMap<string, number>;

/** A word counts as if it had also been in this many queries with an average recall. */
const PRIOR_QUERIES = 2;

/** `matches` are a query's with its relevant documents. */
export function recallsOf({ words, documents }: Matches): Recalls {
  const shareWith = (word: number): number =>
    mean(documents.map((fields) => Number(fields.some((field) => field.words.includes(word)))));
  return new Map(documents.length ? words.map(({ term }, word) => [term, shareWith(word)]) : []);
}

/**
 * How often a word of a query turns up in the answer. People ask with words such as "explain" that are rare in the
 * corpus and say nothing, and idf takes them for the most telling. This knows words only, and no document.
 */
export class WordRecall {
  private readonly counts: Map<string, [queries: number, recalled: number]>;
  private readonly prior: number;

  constructor(readonly entries: readonly [string, [queries: number, recalled: number]][]) {
    this.counts = new Map(entries);
    this.prior = mean(entries.map(([, [queries, recalled]]) => recalled / queries));
  }

  static of(queries: Iterable<Recalls>): WordRecall {
    const counts = new Map<string, [number, number]>();
    for (const recalls of queries) {
      for (const [term, recall] of recalls) {
        const [asked, recalled] = counts.get(term) ?? [0, 0];
        counts.set(term, [asked + 1, recalled + recall]);
      }
    }
    return new WordRecall([...counts]);
  }

  /** `own` takes out what one query contributed, so that it can be trained on as if it were new. */
  recall(term: string, own?: Recalls): number {
    const [queries, recalled] = this.counts.get(term) ?? [0, 0];
    const rest = recalled - (own?.get(term) ?? 0);
    return (rest + PRIOR_QUERIES * this.prior) / (queries - Number(own?.has(term) ?? 0) + PRIOR_QUERIES);
  }
}
