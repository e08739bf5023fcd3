import { idsOf, type JudgedQuery, queryKey, type Suspect, TopK } from '@tandem/contracts';
import { ndcgAt10 } from '@tandem/evaluation';
import { JudgmentMemory } from '@tandem/fusion';
import { judgedBatches, rankJudged } from './evaluate';
import type { Searcher } from './searcher';

/** BM25's opinion of a pair counts as this much of a vote from an identical query. */
const KEYWORD_VOTE = 0.3;

/**
 * The judgments most likely to be wrong: those that the judgments of similar queries on the same document, and its
 * words, contradict most. Each query's own judgments are left out of the evidence, and no trained model is asked, since
 * one may have learned the mistake. `pause` is awaited between batches, and may throw to stop.
 */
export async function auditJudgments(
  searcher: Searcher,
  queries: readonly JudgedQuery[],
  { limit, pause }: { limit: number; pause: () => Promise<void> },
): Promise<Suspect[]> {
  const { lexical, documents } = searcher.parts;
  const [remembered, keywordOpinions] = [[], []] as [JudgmentMemory['queries'][number][], number[][]];
  for (const { queries: batch, retrieval } of judgedBatches(searcher, queries, [], { depth: 1, typos: false })) {
    const options = retrieval.lexicalOptions;
    for (const { text, grades } of batch) {
      const [[[best]], [scores]] = [
        await lexical.topK([text], 1, options),
        await lexical.scores([text], [[...grades.keys()]], options),
      ];
      const { words } = await lexical.matches(text, [], options);
      remembered.push({ key: queryKey(text), words, vector: new Float32Array(), grades: [...grades] });
      keywordOpinions.push(scores.map(({ score }) => (best ? 0.05 + (0.9 * score) / best.score : 0.5)));
    }
    await pause();
  }

  const memory = new JudgmentMemory(remembered);
  const top = new TopK(limit);
  for (const [q, { key, words, grades }] of remembered.entries()) {
    const recollection = memory.recall(words, [], { key });
    const present = await documents(grades.map(([id]) => id));
    grades.forEach(([id, grade], i) => {
      const { inFavour, against } = recollection.votes(id);
      const relevant = (inFavour + KEYWORD_VOTE * keywordOpinions[q][i]) / (inFavour + against + KEYWORD_VOTE);
      const doubt = grade > 0 ? 1 - relevant : relevant;
      if (present[i] && doubt > 0.5 && doubt >= top.floor) top.offer(`${q} ${i}`, doubt);
    });
    if (q % 256 === 0) await pause();
  }

  const places = idsOf(top.ranked()).map((id) => id.split(' ').map(Number));
  const { method } = searcher.spec;
  const served = await rankJudged(
    searcher,
    places.map(([q]) => queries[q]),
    [method],
  );
  return places.map(([q, i], at): Suspect => {
    const [{ id: queryId, text: query, grades }, [documentId, grade]] = [queries[q], remembered[q].grades[i]];
    const { ranking } = served[method][at];
    const suggested = grade > 0 ? 0 : Math.max(1, ...grades.values());
    return {
      queryId,
      query,
      documentId,
      grade,
      suggested,
      doubt: top.ranked()[at].score,
      rank: ranking.indexOf(documentId) + 1 || null,
      ndcg: ndcgAt10(ranking, grades),
      correctedNdcg: ndcgAt10(ranking, new Map(grades).set(documentId, suggested)),
    };
  });
}
