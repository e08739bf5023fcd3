import { type JudgedQuery, maxBy, mean, type Method, type Metrics, type SplitReport } from '@tandem/contracts';
import { compare, type JudgedRanking, meanMetrics, ndcgAt10 } from '@tandem/evaluation';
import { fitAlpha } from '@tandem/fusion';
import { rankJudged, Searcher } from '@tandem/search';
import type { RunContext, RunState } from '../run-context';

const SHORT_QUERY_CHARACTERS = 40;

type Rankings = Record<string, JudgedRanking[]>;

function metricsOf(rankings: Rankings): Record<string, Metrics> {
  return Object.fromEntries(Object.entries(rankings).map(([method, results]) => [method, meanMetrics(results)]));
}

function scoresOf(results: JudgedRanking[]): number[] {
  return results.map(({ ranking, grades }) => ndcgAt10(ranking, grades));
}

/** Chooses the candidate's method on dev, and compares it with the live release. The test split is only reported. */
export async function evaluate(run: RunContext): Promise<Partial<RunState>> {
  const { base, baseRelease, candidate, training, fields } = run.state;
  const roles = await run.roles();
  await run.awaitVectors(candidate.encoder!);
  const live = (await run.release(base)).searcher;
  const tuned = (await run.release(candidate)).searcher;
  // The fair baseline is the old encoder at its best mix, which the live release may never have been given.
  const alpha = fitAlpha((await run.curves(live, roles.dev, { from: 0, to: 0 })).map(({ curve }) => curve));
  const bestMix = new Searcher({ ...base, alpha }, live.parts);

  // DBSF+ compares every word of a query with every word of its hits, which suits only short queries.
  const isShort = mean(roles.dev.map(({ text }) => text.length)) <= SHORT_QUERY_CHARACTERS;
  const compared = ({ methods }: Searcher): Method[] => methods.filter((method) => isShort || method !== 'dbsf-plus');

  let ranked = 0;
  const afterBatch = (count: number): Promise<void> =>
    run.report((ranked += count) / (3 * (roles.dev.length + roles.test.length)));
  const rankAll = async (queries: JudgedQuery[]): Promise<Record<'served' | 'before' | 'after', Rankings>> => ({
    served: await rankJudged(live, queries, [base.method], { afterBatch }),
    before: await rankJudged(bestMix, queries, compared(bestMix), { afterBatch }),
    after: await rankJudged(tuned, queries, [...compared(tuned), 'oracle'], { afterBatch }),
  });

  const dev = await rankAll(roles.dev);
  const method = maxBy(compared(tuned), (name) => meanMetrics(dev.after[name], ['ndcg@10'])['ndcg@10']);
  const reportOf = ({ served, before, after }: typeof dev): SplitReport => ({
    queries: after[method].length,
    before: metricsOf(before),
    after: metricsOf(after),
    live: meanMetrics(served[base.method]),
    comparison: compare(scoresOf(after[method]), scoresOf(served[base.method])),
  });
  const splits = { dev: reportOf(dev), test: roles.test.length ? reportOf(await rankAll(roles.test)) : undefined };
  return { candidate: { ...candidate, method }, report: { baseRelease, method, training, fields, splits } };
}
