import type { JudgmentMemory } from './memory';

/** What the judged queries that resemble this one say about a document. With no judgments, all of it is 0. */
export interface Evidence {
  /** The similarity, by words, of the nearest query that found the document relevant, and of the nearest that did not. */
  nearestFor: number;
  nearestAgainst: number;
  /** The votes of all such queries. */
  votesFor: number;
  votesAgainst: number;
  /** How strongly a query found it relevant together with one of this query's best candidates. */
  besideLeader: number;
  /** The closeness, by vector, of the queries that found it relevant: the greatest, and the mean. */
  nearestVector: number;
  meanVector: number;
  /** How many queries found it relevant, whatever they were about. This is popularity, and moves no score. */
  timesRelevant: number;
  /** If this very query judged it: its share of the best grade, or -1 for not relevant. */
  ownGrade: number;
}

export const NO_EVIDENCE: Readonly<Evidence> = {
  nearestFor: 0,
  nearestAgainst: 0,
  votesFor: 0,
  votesAgainst: 0,
  besideLeader: 0,
  nearestVector: 0,
  meanVector: 0,
  timesRelevant: 0,
  ownGrade: 0,
};

/** The nearest judged queries put forward their documents, which neither retriever may have found. */
const NOMINATING = { queries: 8, documents: 12 };
/** A judged query that found one of this many best candidates relevant counts as near, whatever its words. */
const LEADERS = 5;
/** Of the queries that found a document relevant, this many, the nearest by words, are also compared by vector. */
const COMPARED_BY_VECTOR = 3;

/** A near twin outvotes any number of queries that share a word or two. */
function vote(similarity: number): number {
  const square = similarity * similarity;
  return square * square;
}

/** Keeps the `count` queries of greatest similarity in `best`, in order. */
function keepNearest(best: number[], query: number, similarities: Float32Array, count: number): void {
  let at = best.length;
  while (at > 0 && similarities[best[at - 1]] < similarities[query]) at--;
  if (at >= count) return;
  for (let i = Math.min(best.length, count - 1); i > at; i--) best[i] = best[i - 1];
  best[at] = query;
}

/** How like one query the remembered ones are, each by its place in the memory. */
interface Likeness {
  /** NaN for a query that is left out. */
  similarities: Float32Array;
  /** Those above 0. */
  similar: readonly number[];
  /** Those that are the same query. */
  same: ReadonlySet<number>;
}

/** What the memory has to say about one query. */
export class Recollection {
  private readonly similarities: Float32Array;
  private readonly same: ReadonlySet<number>;
  private readonly nearest: number[] = [];
  /** For each judged query that found one of the best candidates relevant: that candidate, and how much it says. */
  private readonly sharingLeader = new Map<number, { leader: string; weight: number }>();

  constructor(
    private readonly memory: JudgmentMemory,
    { similarities, similar, same }: Likeness,
    ranked: readonly string[],
  ) {
    this.similarities = similarities;
    this.same = same;
    ranked.slice(0, LEADERS).forEach((leader, rank) => {
      const { queries, values: gains } = memory.judging(leader);
      for (let i = 0; i < queries.length; i++) {
        const weight = gains[i] * Math.sqrt(similarities[queries[i]] / (rank + 1));
        if (weight > (this.sharingLeader.get(queries[i])?.weight ?? 0))
          this.sharingLeader.set(queries[i], { leader, weight });
      }
    });
    let floor = 0;
    for (let i = 0; i < similar.length; i++) {
      if (!(similarities[similar[i]] > floor)) continue;
      keepNearest(this.nearest, similar[i], similarities, NOMINATING.queries);
      if (this.nearest.length === NOMINATING.queries) floor = similarities[this.nearest.at(-1)!];
    }
  }

  /** The relevant documents of the nearest queries, less those that are `known`. */
  nominees(known: ReadonlySet<string>): string[] {
    const nearness = (query: number): number =>
      Math.max(this.similarities[query], this.sharingLeader.get(query)?.weight ?? 0);
    const nominees = new Set<string>();
    for (const query of [...this.nearest, ...this.sharingLeader.keys()].sort((a, b) => nearness(b) - nearness(a))) {
      for (const [id, grade] of this.memory.queries[query].grades) {
        if (grade > 0 && !known.has(id) && nominees.add(id).size === NOMINATING.documents) return [...nominees];
      }
    }
    return [...nominees];
  }

  /** `vector` is the query's, where there is an encoder. */
  evidence(id: string, vector?: Float32Array): Evidence {
    const { similarities, memory } = this;
    const { queries, values: gains } = memory.judging(id);
    const closest: number[] = [];
    const evidence = { ...NO_EVIDENCE };
    for (let i = 0; i < queries.length; i++) {
      const query = queries[i];
      const gain = gains[i];
      const similarity = similarities[query];
      if (Number.isNaN(similarity)) continue;
      evidence.nearestFor = Math.max(evidence.nearestFor, similarity * gain);
      evidence.nearestAgainst = Math.max(evidence.nearestAgainst, similarity * (1 - gain));
      evidence.votesFor += vote(similarity) * gain;
      evidence.votesAgainst += vote(similarity) * (1 - gain);
      if (this.same.size > 0 && this.same.has(query)) evidence.ownGrade = gain || -1;
      if (gain === 0) continue;
      evidence.timesRelevant++;
      const shared = similarity > 0 && this.sharingLeader.get(query);
      if (shared && shared.leader !== id) evidence.besideLeader = Math.max(evidence.besideLeader, shared.weight);
      keepNearest(closest, query, similarities, COMPARED_BY_VECTOR);
    }
    for (const query of vector ? closest : []) {
      const closeness = memory.closeness(vector!, query);
      evidence.nearestVector = Math.max(evidence.nearestVector, closeness);
      evidence.meanVector += closeness / closest.length;
    }
    return evidence;
  }
}
