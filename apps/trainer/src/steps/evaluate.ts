import { type JudgedQuery, maxBy, type Metrics, type SplitReport } from '@tandem/contracts';
import { compare, type JudgedRanking, meanMetrics, ndcgAt10 } from '@tandem/evaluation';
import { fitAlpha } from '@tandem/fusion';
import { evaluatedMethods, rankJudged, Searcher } from '@tandem/search';
import type { RunContext, RunState } from '../run-context';
import { curvesOf } from './fit';

type Rankings = Record<string, JudgedRanking[]>;

function metricsOf(rankings: Rankings): Record<string, Metrics> {
  return Object.fromEntries(Object.entries(rankings).map(([method, results]) => [method, meanMetrics(results)]));
}

function scoresOf(results: JudgedRanking[]): number[] {
  return results.map(({ ranking, grades }) => ndcgAt10(ranking, grades));
}

/** Chooses the candidate's method on dev, and compares it with the live release. The test split is only reported. */
export async function evaluate(run: RunContext): Promise<Partial<RunState>> {
  const { base, baseRelease, candidate, training } = run.state;
  const roles = await run.roles();
  await run.awaitVectors(candidate.encoder!);
  const live = (await run.release(base)).searcher;
  const tuned = (await run.release(candidate)).searcher;
  // The fair baseline is the old encoder at its best mix, which the live release may never have been given.
  const alpha = fitAlpha((await curvesOf(run, live, roles.dev, { from: 0, to: 0 })).map(({ curve }) => curve));
  const bestMix = new Searcher({ ...base, alpha }, live.parts);

  let ranked = 0;
  const advance = (count: number): Promise<void> =>
    run.report((ranked += count) / (3 * (roles.dev.length + roles.test.length)));
  const rankAll = async (queries: JudgedQuery[]): Promise<Record<'served' | 'before' | 'after', Rankings>> => ({
    served: await rankJudged(live, queries, [base.method], advance),
    before: await rankJudged(bestMix, queries, bestMix.methods, advance),
    after: await rankJudged(tuned, queries, evaluatedMethods(tuned), advance),
  });

  const dev = await rankAll(roles.dev);
  const method = maxBy(tuned.methods, (name) => meanMetrics(dev.after[name], ['ndcg@10'])['ndcg@10']);
  const reportOf = ({ served, before, after }: typeof dev): SplitReport => ({
    queries: after[method].length,
    before: metricsOf(before),
    after: metricsOf(after),
    live: meanMetrics(served[base.method]),
    comparison: compare(scoresOf(after[method]), scoresOf(served[base.method])),
  });
  const splits = { dev: reportOf(dev), test: roles.test.length ? reportOf(await rankAll(roles.test)) : undefined };
  return { candidate: { ...candidate, method }, report: { baseRelease, method, training, splits } };
}
