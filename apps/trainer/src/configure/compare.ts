import {
  type Gate,
  type JudgedQuery,
  learnedQueries,
  type ReleaseSpec,
  type Report,
  type SplitReport,
} from '@tandem/contracts';
import type { Engine } from '@tandem/engines';
import { gate, seenKey, splitQueries, splitReport, type Trial } from '@tandem/evaluation';
import { openRelease, rankJudged, type Replica, type Searcher, staticAlpha } from '@tandem/search';
import { type ConfigureRun, indexFingerprint, sourceOf } from '@tandem/store';
import type { JobContext } from '../job-context';
import { judgmentsHash, languagesAndTags } from '../report-data';

type Splits = Record<'dev' | 'test', JudgedQuery[]>;

const UNJUDGED: Gate = {
  verdict: 'unproven',
  reason: 'there are no judgments to test it on (a test split is only ever reported)',
};

/** Nothing here is fitted. So where no query falls in dev, any other outside the test split that tuning never saw will do. */
function heldOut(judged: JudgedQuery[], learned: ReadonlySet<string>): Splits {
  const { train, dev, test } = splitQueries(judged, learned);
  return { dev: dev.length ? dev : train.filter((query) => !learned.has(seenKey(query))), test };
}

/** Each release's own method, and the plain ones, which show what the index alone changes. */
async function reportOn(
  context: JobContext,
  [base, candidate]: Searcher[],
  splits: Splits,
  segmentsOf: Trial['segmentsOf'],
): Promise<Report['splits']> {
  let ranked = 0;
  const total = 2 * (splits.dev.length + splits.test.length);
  const rank = (searcher: Searcher, queries: JudgedQuery[]): ReturnType<typeof rankJudged> => {
    const { dense, methods } = searcher.parts;
    const plain = dense ? (['bm25', 'dense', 'static'] as const) : (['bm25'] as const);
    return rankJudged(searcher, queries, [...new Set([...plain, methods.served])], {
      afterBatch: (batch) => context.report({ step: 'evaluate', fraction: (ranked += batch.queries.length) / total }),
    });
  };
  const compare = async (queries: JudgedQuery[]): Promise<SplitReport | undefined> => {
    if (queries.length === 0) return undefined;
    const [before, after] = [await rank(base, queries), await rank(candidate, queries)];
    const [live, method] = [before[base.parts.methods.served], candidate.spec.method];
    return splitReport({ queries, live, before, after, method, curves: [], segmentsOf });
  };
  return { dev: await compare(splits.dev), test: await compare(splits.test) };
}

/** Sees that the plan's release loads, and where there are judgments takes it to the gate, against the one it was made from. */
export async function compareWithBase(
  context: JobContext,
  engine: Engine,
  run: ConfigureRun,
  replica: Replica,
): Promise<Report> {
  const { store } = context;
  const { collectionId, settings } = run;
  const { baseRelease, spec } = run.plan;
  const base = await store.releases.spec(collectionId, baseRelease);
  const judged = await store.judgments.judged(collectionId);
  const queries = heldOut(judged, await learnedQueries(store.artifacts, base));
  const reported = [...queries.dev, ...queries.test];
  const isJudged = reported.length > 0;

  const { seq } = await store.collections.get(collectionId);
  await context.report({ step: 'evaluate', fraction: 0 });
  for (const each of isJudged ? [base, spec] : [spec]) await context.awaitVectors(collectionId, each, 'evaluate');
  await replica.catchUp(seq);
  await using opened = new AsyncDisposableStack();
  const searcherOf = async (release: ReleaseSpec): Promise<Searcher> => {
    const own =
      indexFingerprint(release) === indexFingerprint(spec)
        ? replica
        : await engine.open(await sourceOf(store, collectionId, release), release.lexical, seq);
    return opened.adopt(await openRelease(own, store.artifacts, release), (each) => each.close()).searcher;
  };
  const candidate = await searcherOf(spec);
  const splits = isJudged
    ? await reportOn(context, [await searcherOf(base), candidate], queries, await languagesAndTags(replica, reported))
    : {};
  return {
    baseRelease,
    method: spec.method,
    alpha: staticAlpha(spec),
    settings,
    data: {
      seq,
      judgments: judgmentsHash(judged),
      queries: { encoder: 0, fusion: 0, dev: queries.dev.length, test: queries.test.length },
    },
    fields: {},
    selection: {},
    gate: splits.dev ? gate(splits.dev, baseRelease) : UNJUDGED,
    splits,
  };
}
