import { aligned, binaryFormat, dot, type Matches, sum } from '@tandem/contracts';

/** A judged query as the ranker remembers it. Its text is not kept. */
export interface Remembered {
  /** Its `queryKey`. */
  key: string;
  words: Matches['words'];
  /** Empty without an encoder. */
  vector: Float32Array;
  grades: [documentId: string, grade: number][];
}

export interface Forgotten {
  key?: string;
  documents?: readonly string[];
}

export const MEMORY_FEATURES = [
  'memory: times relevant',
  'memory: nearest query',
  'memory: nearest query, against the best',
  'memory: votes for',
  'memory: share of votes',
  'memory: nearest query against',
  'memory: votes against',
  'memory: nearest query of all',
  'memory: relevant beside a leader',
];
export const DENSE_MEMORY_FEATURES = ['memory: nearest vector', 'memory: mean vector'];

/** The nearest judged queries put forward their documents, which neither retriever may have found. */
const NOMINATING = { queries: 8, documents: 12 };
/** A judged query that found one of this many best candidates relevant counts as near, whatever its words. */
const LEADERS = 5;
/** Of the queries that found a document relevant, this many, the nearest by words, are also compared by vector. */
const COMPARED_BY_VECTOR = 2;

const format = binaryFormat<readonly Remembered[]>('judgment-memory', 1);

function unitWeights(words: Matches['words']): number[] {
  const norm = Math.sqrt(sum(words.map(({ weight }) => weight ** 2)));
  return words.map(({ weight }) => weight / norm);
}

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
      if (!lists.has(key)) lists.set(key, { queries: [], values: [] });
      lists.get(key)!.queries.push(query);
      lists.get(key)!.values.push(value);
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

/** Judged queries, searchable by their words: what was relevant to a query like this one may be so again. */
export class JudgmentMemory {
  private readonly byDocument: Map<string, Postings>;
  private readonly byWord: Map<string, Postings>;
  private readonly byKey: Map<string, Postings>;

  constructor(readonly queries: readonly Remembered[]) {
    this.byKey = invert(queries, ({ key }) => [[key, 1]]);
    this.byWord = invert(queries, ({ words }) => unitWeights(words).map((weight, i) => [words[i].term, weight]));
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
   * Compares a query with every remembered one, by the cosine of their words. `ranked` is its candidates so far.
   * It leaves out the queries with the key `forget.key`, and those that judged any of `forget.documents`.
   */
  recall(words: Matches['words'], ranked: readonly string[], forget: Forgotten = {}): Recollection {
    const similarities = new Float32Array(this.queries.length);
    const similar: number[] = [];
    unitWeights(words).forEach((own, i) =>
      accumulate(this.byWord.get(words[i].term) ?? NONE, own, similarities, similar),
    );
    for (const { queries } of [
      this.byKey.get(forget.key ?? '') ?? NONE,
      ...(forget.documents ?? []).map((id) => this.judging(id)),
    ]) {
      for (const query of queries) similarities[query] = NaN;
    }
    return new Recollection(this, similarities, similar, ranked.slice(0, LEADERS));
  }
}

/** Keeps the `count` queries of greatest similarity in `best`, in order. */
function keepNearest(best: number[], query: number, similarities: Float32Array, count: number): void {
  let at = best.length;
  while (at > 0 && similarities[best[at - 1]] < similarities[query]) at--;
  if (at >= count) return;
  for (let i = Math.min(best.length, count - 1); i > at; i--) best[i] = best[i - 1];
  best[at] = query;
}

/** What the memory has to say about one query. */
export class Recollection {
  private readonly nearest: number[] = [];
  private readonly allVotes: number;
  /** For the judged queries that share an answer with this one: that answer, and how much it says. */
  private readonly kin = new Map<number, { leader: string; weight: number }>();

  constructor(
    private readonly memory: JudgmentMemory,
    private readonly similarities: Float32Array,
    similar: readonly number[],
    leaders: readonly string[],
  ) {
    leaders.forEach((leader, rank) => {
      const { queries, values: gains } = memory.judging(leader);
      for (let i = 0; i < queries.length; i++) {
        const weight = gains[i] * Math.sqrt(similarities[queries[i]] / (rank + 1));
        if (weight > 0 && weight > (this.kin.get(queries[i])?.weight ?? 0))
          this.kin.set(queries[i], { leader, weight });
      }
    });
    let allVotes = 0;
    let floor = 0;
    for (let i = 0; i < similar.length; i++) {
      const similarity = similarities[similar[i]] || 0;
      allVotes += vote(similarity);
      if (similarity <= floor) continue;
      keepNearest(this.nearest, similar[i], similarities, NOMINATING.queries);
      if (this.nearest.length === NOMINATING.queries) floor = similarities[this.nearest.at(-1)!];
    }
    this.allVotes = allVotes;
  }

  nominees(known: ReadonlySet<string>): string[] {
    const nearness = (query: number): number => Math.max(this.similarities[query], this.kin.get(query)?.weight ?? 0);
    const nominees = new Set<string>();
    for (const query of [...this.nearest, ...this.kin.keys()].sort((a, b) => nearness(b) - nearness(a))) {
      for (const [id, grade] of this.memory.queries[query].grades) {
        if (grade > 0 && !known.has(id) && nominees.add(id).size === NOMINATING.documents) return [...nominees];
      }
    }
    return [...nominees];
  }

  /** How much the other judged queries, weighed by their nearness, speak for a document and against it. */
  votes(id: string): { inFavour: number; against: number } {
    const { queries, values: gains } = this.memory.judging(id);
    let inFavour = 0;
    let against = 0;
    for (let i = 0; i < queries.length; i++) {
      const weight = vote(this.similarities[queries[i]] || 0);
      inFavour += weight * gains[i];
      against += weight * (1 - gains[i]);
    }
    return { inFavour, against };
  }

  /** `MEMORY_FEATURES`, and then `DENSE_MEMORY_FEATURES` if the query has a vector. */
  features(id: string, vector?: Float32Array): number[] {
    const { similarities, memory } = this;
    const closest: number[] = [];
    const { inFavour, against } = this.votes(id);
    const { queries, values: gains } = memory.judging(id);
    let times = 0;
    let nearest = 0;
    let nearestAgainst = 0;
    let beside = 0;
    for (let i = 0; i < queries.length; i++) {
      const query = queries[i];
      const gain = gains[i];
      const similarity = similarities[query];
      if (Number.isNaN(similarity)) continue;
      nearest = Math.max(nearest, similarity * gain);
      nearestAgainst = Math.max(nearestAgainst, similarity * (1 - gain));

      if (gain === 0) continue;
      times++;
      const kin = similarity > 0 && this.kin.get(query);
      if (kin && kin.leader !== id) beside = Math.max(beside, kin.weight);
      keepNearest(closest, query, similarities, COMPARED_BY_VECTOR);
    }
    const best = similarities[this.nearest[0]] ?? 0;
    const row = [
      Math.log1p(times),
      nearest,
      nearest / (best || 1),
      Math.log1p(10 * inFavour),
      inFavour / (this.allVotes || 1),
      nearestAgainst,
      Math.log1p(10 * against),
      best,
      beside,
    ];
    if (!vector) return row;
    const cosines = closest.map((query) => Math.max(0, dot(vector, memory.queries[query].vector, 0)));
    row.push(Math.max(0, ...cosines) ** 3, sum(cosines) / (cosines.length || 1));
    return row;
  }
}

/** A near twin outvotes any number of queries that share a word or two. */
function vote(similarity: number): number {
  const square = similarity * similarity;
  return square * square;
}
