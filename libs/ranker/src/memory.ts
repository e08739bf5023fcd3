import { aligned, binaryFormat } from '@tandem/binary';
import { wordsKey } from '@tandem/contracts';
import { dot, sum } from '@tandem/lists';
import { Recollection } from './recollection';

/** A judged query as the ranker remembers it. Its text is not kept. */
export interface Remembered {
  /** Its `queryKey`. */
  key: string;
  /** Its different words, with those that no document has: they are what the judgments alone can explain. */
  terms: readonly string[];
  /** Empty without an encoder. */
  vector: Float32Array;
  grades: [documentId: string, grade: number][];
}

type RememberedInVersion1 = Omit<Remembered, 'terms'> & { words: { term: string }[] };

const format = binaryFormat<readonly Remembered[]>('judgment-memory', 2, {
  1: (queries: RememberedInVersion1[]) =>
    queries.map(({ words, ...query }) => ({ ...query, terms: words.map(({ term }) => term) })),
});

/** Some of the remembered queries, each with a value. Typed arrays keep the loops over them within the cache. */
interface Postings {
  queries: Int32Array;
  values: Float32Array;
}

const NONE: Postings = { queries: new Int32Array(), values: new Float32Array() };

function invert(
  queries: readonly Remembered[],
  entriesOf: (query: Remembered) => [string, number][],
): Map<string, Postings> {
  const lists = new Map<string, { queries: number[]; values: number[] }>();
  queries.forEach((remembered, query) => {
    for (const [key, value] of entriesOf(remembered)) {
      const list = lists.getOrInsertComputed(key, () => ({ queries: [], values: [] }));
      list.queries.push(query);
      list.values.push(value);
    }
  });
  return new Map(
    [...lists].map(([key, list]) => [
      key,
      { queries: Int32Array.from(list.queries), values: Float32Array.from(list.values) },
    ]),
  );
}

/** Adds `weight` times each posting's value to its query's similarity, and lists in `similar` those that had none. */
function accumulate(
  { queries, values }: Postings,
  weight: number,
  similarities: Float32Array,
  similar: number[],
): void {
  for (let i = 0; i < queries.length; i++) {
    const query = queries[i];
    if (similarities[query] === 0) similar.push(query);
    similarities[query] += weight * values[i];
  }
}

/** The mean cosine between two of the queries, which is the squared length of their centroid. */
function usualCosine(queries: readonly Remembered[]): number {
  const centroid = new Float32Array(queries[0]?.vector.length ?? 0);
  for (const { vector } of queries) for (let i = 0; i < vector.length; i++) centroid[i] += vector[i] / queries.length;
  return dot(centroid, centroid, 0);
}

/** Judged queries, searchable by their words: what was relevant to a query like this one may be so again. */
export class JudgmentMemory {
  private readonly byDocument: Map<string, Postings>;
  private readonly byWord: Map<string, Postings>;
  private readonly byKey: Map<string, Postings>;
  private readonly usualCosine: number;
  /** How many of the queries have each word. */
  private readonly asked = new Map<string, number>();

  constructor(readonly queries: readonly Remembered[]) {
    this.byKey = invert(queries, ({ key }) => [[wordsKey(key), 1]]);
    this.usualCosine = usualCosine(queries);
    for (const term of queries.flatMap(({ terms }) => terms)) this.asked.set(term, (this.asked.get(term) ?? 0) + 1);
    this.byWord = invert(queries, ({ terms }) => this.unitWeights(terms).map((weight, i) => [terms[i], weight]));
    this.byDocument = invert(queries, ({ grades }) => {
      const best = grades.reduce((most, [, grade]) => Math.max(most, grade), 1);
      return grades.map(([id, grade]) => [id, Math.max(0, grade) / best]);
    });
  }

  /** The queries that judged a document, each with its grade as a share of that query's best. */
  judging(id: string): Postings {
    return this.byDocument.get(id) ?? NONE;
  }

  static decode(bytes: Uint8Array): JudgmentMemory {
    const stored = format.decode(bytes);
    return new JudgmentMemory(stored.map((query) => ({ ...query, vector: new Float32Array(aligned(query.vector)) })));
  }

  encode(): Uint8Array {
    return format.encode(this.queries);
  }

  /**
   * How near a vector is to a remembered query's: 0 for as near as any two queries are, and 1 for the same. Some
   * encoders give every pair of texts a high cosine, and this puts them all on one scale.
   */
  closeness(vector: Float32Array, query: number): number {
    const cosine = dot(vector, this.queries[query].vector, 0);
    return Math.max(0, Math.min(1, (cosine - this.usualCosine) / Math.max(1 - this.usualCosine, 1e-3)));
  }

  /**
   * Compares a query with every remembered one, by the cosine of their words. `ranked` is its candidates so far.
   * For a query that is being scored or trained on, `leaveOut` hides those that have its `wordsKey`.
   */
  recall(
    { key, terms }: Pick<Remembered, 'key' | 'terms'>,
    ranked: readonly string[],
    { leaveOut = false } = {},
  ): Recollection {
    const similarities = new Float32Array(this.queries.length);
    const similar: number[] = [];
    this.unitWeights(terms).forEach((own, i) =>
      accumulate(this.byWord.get(terms[i]) ?? NONE, own, similarities, similar),
    );
    const same = new Set<number>();
    for (const query of (this.byKey.get(wordsKey(key)) ?? NONE).queries) {
      if (leaveOut) similarities[query] = NaN;
      else if (this.queries[query].key === key) same.add(query);
    }
    for (const query of same) {
      if (similarities[query] === 0) similar.push(query);
      similarities[query] = 1;
    }
    return new Recollection(this, { similarities, similar, same }, ranked);
  }

  /** A word weighs by its rarity among the queries, so the words that everyone asks with count for little. */
  private unitWeights(terms: readonly string[]): number[] {
    const weights = terms.map((term) => Math.log(1 + this.queries.length / (this.asked.get(term) ?? 1)));
    const norm = Math.sqrt(sum(weights.map((weight) => weight ** 2)));
    return weights.map((weight) => weight / norm);
  }
}
