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

function add<T>(lists: Map<string, T[]>, key: string, item: T): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** Judged queries, searchable by their words: what was relevant to a query like this one may be so again. */
export class JudgmentMemory {
  readonly byDocument = new Map<string, { query: number; gain: number }[]>();
  private readonly byWord = new Map<string, { query: number; weight: number }[]>();
  private readonly byKey = new Map<string, number[]>();

  constructor(readonly queries: readonly Remembered[]) {
    queries.forEach(({ key, words, grades }, query) => {
      add(this.byKey, key, query);
      unitWeights(words).forEach((weight, i) => add(this.byWord, words[i].term, { query, weight }));
      const best = grades.reduce((most, [, grade]) => Math.max(most, grade), 1);
      for (const [id, grade] of grades) add(this.byDocument, id, { query, gain: Math.max(0, grade) / best });
    });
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
    unitWeights(words).forEach((own, i) => {
      for (const { query, weight } of this.byWord.get(words[i].term) ?? []) {
        if (similarities[query] === 0) similar.push(query);
        similarities[query] += own * weight;
      }
    });
    for (const query of this.byKey.get(forget.key ?? '') ?? []) similarities[query] = NaN;
    for (const id of forget.documents ?? [])
      for (const { query } of this.byDocument.get(id) ?? []) similarities[query] = NaN;
    return new Recollection(this, similarities, similar, ranked.slice(0, LEADERS));
  }
}

/** Keeps the `count` queries of greatest similarity in `best`, in order. */
function keepNearest(best: number[], query: number, similarities: Float32Array, count: number): void {
  let at = best.length;
  while (at > 0 && similarities[best[at - 1]] < similarities[query]) at--;
  if (at >= count) return;
  best.splice(at, 0, query);
  if (best.length > count) best.pop();
}

/** What the memory has to say about one query. */
export class Recollection {
  private readonly nearest: number[] = [];
  private readonly allVotes: number = 0;
  /** For the judged queries that share an answer with this one: that answer, and how much it says. */
  private readonly kin = new Map<number, { leader: string; weight: number }>();

  constructor(
    private readonly memory: JudgmentMemory,
    private readonly similarities: Float32Array,
    similar: readonly number[],
    leaders: readonly string[],
  ) {
    leaders.forEach((leader, rank) => {
      for (const { query, gain } of memory.byDocument.get(leader) ?? []) {
        const weight = gain * Math.sqrt(similarities[query] / (rank + 1));
        if (weight > (this.kin.get(query)?.weight ?? 0)) this.kin.set(query, { leader, weight });
      }
    });
    for (const query of similar) {
      if (!(similarities[query] > 0)) continue;
      this.allVotes += vote(similarities[query]);
      keepNearest(this.nearest, query, similarities, NOMINATING.queries);
    }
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
    let [inFavour, against] = [0, 0];
    for (const { query, gain } of this.memory.byDocument.get(id) ?? []) {
      const weight = vote(this.similarities[query] || 0);
      inFavour += weight * gain;
      against += weight * (1 - gain);
    }
    return { inFavour, against };
  }

  /** `MEMORY_FEATURES`, and then `DENSE_MEMORY_FEATURES` if the query has a vector. */
  features(id: string, vector?: Float32Array): number[] {
    const { similarities, memory } = this;
    const closest: number[] = [];
    const { inFavour, against } = this.votes(id);
    let [times, nearest, nearestAgainst, beside] = [0, 0, 0, 0];
    for (const { query, gain } of memory.byDocument.get(id) ?? []) {
      const similarity = similarities[query];
      if (Number.isNaN(similarity)) continue;
      nearest = Math.max(nearest, similarity * gain);
      nearestAgainst = Math.max(nearestAgainst, similarity * (1 - gain));

      if (gain === 0) continue;
      times++;
      const kin = this.kin.get(query);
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
