import { idsOf, type JudgedQuery, positivesOf, type Suspect } from '@tandem/contracts';
import { ndcgAt10 } from '@tandem/evaluation';
import { sampleOf } from '@tandem/lists';
import { JudgmentMemory, type Remembered } from '@tandem/ranker';
import { asRemembered, judgedBatches, rankJudged, type Searcher } from '@tandem/search';
import { LabelSignal, type PairKind } from './label-signal';

/** The log of the odds that a label is wrong, before any evidence. */
const PRIOR = Math.log(1 / 4);
/** Each signal's values run from 0 to this. */
const TOP = { keywords: 5, similarQueries: 12, encoder: 6 };
/** Votes weaker than this, from queries that share a common word or so, are as good as none. */
const WEAK_VOTE = 0.003;
/** The signals together count as this much of a vote from an identical query. */
const SIGNALS_VOTE = 0.3;
const NO_VOTES = { agree: 0, disagree: 0 };
/** Encoding is slow, so it is spent on an even sample of the queries, to weigh it, and on those of the worst labels. */
const ENCODED = { sample: 300, labels: 300 };

interface Pair {
  query: JudgedQuery;
  documentId: string;
  kind: PairKind;
  /** The document's BM25 score as a share of the query's best, and the balance of similar queries' votes on it. */
  keywords: number;
  similarQueries: number;
  /** The votes of similar queries on its label. */
  votes: { agree: number; disagree: number };
  /** The log of the odds that its label is wrong, by the signals. */
  odds: number;
}

type Pause = () => Promise<void>;

/** A query's judged documents, and one that answers a far-off query, which shows what a wrong label looks like. */
function documentsToWeigh(queries: readonly JudgedQuery[], q: number): [string, PairKind][] {
  const { grades } = queries[q];
  const other = queries[(q + Math.ceil(0.382 * queries.length)) % queries.length];
  const unrelated = positivesOf(other.grades).find((id) => !grades.has(id));
  const judged = [...grades].map(([id, grade]): [string, PairKind] => [id, grade > 0 ? 'relevant' : 'not relevant']);
  return unrelated === undefined ? judged : [...judged, [unrelated, 'unrelated']];
}

/** Each query's pairs, with what their words and other queries' judgments say. Deleted documents are left out. */
async function pairsOf(searcher: Searcher, queries: readonly JudgedQuery[], pause: Pause): Promise<Pair[][]> {
  const { lexical } = searcher.parts;
  const [remembered, pairs]: [Remembered[], Pair[][]] = [[], []];
  for (const { queries: batch, retrieval } of judgedBatches(searcher, queries, [], { depth: 1, typos: false })) {
    const options = retrieval.lexicalOptions;
    for (const query of batch) {
      const kinds = new Map(documentsToWeigh(queries, pairs.length));
      const [[best]] = await lexical.topK([query.text], 1, options);
      const [scores] = await lexical.scores([query.text], [[...kinds.keys()]], options);
      const { words } = await lexical.matches(query.text, [], options);
      remembered.push({
        ...asRemembered(searcher.spec, query.text, words),
        vector: new Float32Array(),
        grades: [...query.grades],
      });
      pairs.push(
        scores.map(({ id, score }) => {
          const keywords = best ? (TOP.keywords * score) / best.score : 0;
          return {
            query,
            documentId: id,
            kind: kinds.get(id)!,
            keywords,
            similarQueries: 0,
            votes: NO_VOTES,
            odds: PRIOR,
          };
        }),
      );
    }
    await pause();
  }
  const memory = new JudgmentMemory(remembered);
  for (const [q, query] of remembered.entries()) {
    const recollection = memory.recall(query, [], { leaveOut: true });
    for (const pair of pairs[q]) {
      const { votesFor, votesAgainst } = recollection.evidence(pair.documentId);
      pair.similarQueries = TOP.similarQueries / 2 + Math.log((votesFor + WEAK_VOTE) / (votesAgainst + WEAK_VOTE));
      pair.votes =
        pair.kind === 'relevant'
          ? { agree: votesFor, disagree: votesAgainst }
          : { agree: votesAgainst, disagree: votesFor };
    }
    if (q % 64 === 0) await pause();
  }
  return pairs;
}

/** From 0 to 1. The signals decide where similar queries are few, and several near twins that agree outweigh them. */
function doubtOf({ odds, votes: { agree, disagree } }: Pair): number {
  return (disagree + SIGNALS_VOTE / (1 + Math.exp(-odds))) / (agree + disagree + SIGNALS_VOTE);
}

function mostDoubted(pairs: Pair[][], count: number, leastDoubt: number): Pair[] {
  const labels = pairs.flat().filter((pair) => pair.kind !== 'unrelated' && doubtOf(pair) > leastDoubt);
  return labels.sort((a, b) => doubtOf(b) - doubtOf(a)).slice(0, count);
}

/** Adds the encoder's opinion. A tuned one may have learned a wrong label, so it can accuse a label but not clear it. */
async function askEncoder(searcher: Searcher, all: Pair[][], pause: Pause): Promise<void> {
  const byQuery = new Map(all.flatMap((pairs) => (pairs.length ? [[pairs[0].query, pairs] as const] : [])));
  const sample = new Set(sampleOf([...byQuery.keys()], ENCODED.sample));
  const asked = [...new Set([...sample, ...mostDoubted(all, ENCODED.labels, 0.1).map(({ query }) => query)])];
  const [signal, values] = [new LabelSignal(TOP.encoder), new Map<Pair, number>()];
  for (const { queries, retrieval } of judgedBatches(searcher, asked, [], { depth: 2 ** TOP.encoder })) {
    for (const [i, top] of (await retrieval.denseTop()).entries()) {
      for (const pair of byQuery.get(queries[i])!) {
        values.set(pair, Math.log2(idsOf(top).indexOf(pair.documentId) + 1 || Infinity));
        if (sample.has(pair.query)) signal.observe(pair.kind, values.get(pair)!);
      }
    }
    await pause();
  }
  const least = searcher.spec.learnedFrom ? 0 : -Infinity;
  for (const [pair, value] of values)
    pair.odds += Math.max(least, signal.against(pair.kind, value, sample.has(pair.query)));
}

/**
 * The judgments more likely wrong than right, worst first. The evidence is the document's words, the grades that similar
 * queries gave it, and the encoder. A query's own judgments are never evidence for it. `pause` may throw to stop.
 */
export async function auditJudgments(
  searcher: Searcher,
  queries: readonly JudgedQuery[],
  { limit, pause }: { limit: number; pause: Pause },
): Promise<Suspect[]> {
  const pairs = await pairsOf(searcher, queries, pause);
  for (const name of ['keywords', 'similarQueries'] as const) {
    const signal = new LabelSignal(TOP[name]);
    for (const own of pairs) for (const pair of own) signal.observe(pair.kind, pair[name]);
    await pause();
    for (const own of pairs) for (const pair of own) pair.odds += signal.against(pair.kind, pair[name]);
    await pause();
  }
  if (searcher.parts.dense) await askEncoder(searcher, pairs, pause);

  const suspects = mostDoubted(pairs, limit, 0.5);
  const { method } = searcher.spec;
  const served = await rankJudged(
    searcher,
    suspects.map(({ query }) => query),
    [method],
    { afterBatch: pause },
  );
  return suspects.map((pair, at): Suspect => {
    const [{ id: queryId, text: query, grades }, { documentId }] = [pair.query, pair];
    const [{ ranking }, grade] = [served[method][at], grades.get(documentId)!];
    const suggested = grade > 0 ? 0 : Math.max(1, ...grades.values());
    return {
      queryId,
      query,
      documentId,
      grade,
      suggested,
      doubt: doubtOf(pair),
      rank: ranking.indexOf(documentId) + 1 || null,
      ndcg: ndcgAt10(ranking, grades),
      correctedNdcg: ndcgAt10(ranking, new Map(grades).set(documentId, suggested)),
    };
  });
}
