import { idsOf, type Method, positivesOf, type Segment, type SplitReport } from '@tandem/contracts';
import { gate, type JudgedRanking, type Roles, selectMethod, splitReport, type Trial } from '@tandem/evaluation';
import { alphaCurve, convex, fitAlpha, rankBlend } from '@tandem/fusion';
import { sampleOf } from '@tandem/lists';
import { rankJudged, type Searcher, usualMethods } from '@tandem/search';
import type { RunContext, RunQuery, RunState } from '../run-context';

const QUERIES_FOR_OLD_ALPHA = 500;

/** With nothing to choose on, the method stays, if the candidate has it. */
function chooseMethod(
  { base, heldOut, data }: RunState,
  { methods, parts }: Searcher,
): ReturnType<typeof selectMethod> {
  if (data.synthetic) return { method: methods.includes(base.method) ? base.method : 'static', selection: {} };
  return selectMethod(heldOut, parts.dense ? 'static' : 'bm25', methods);
}

async function segmenter(run: RunContext, roles: Roles<RunQuery>): Promise<Trial['segmentsOf']> {
  const reported = [...roles.dev, ...roles.test].flatMap(({ grades }) => positivesOf(grades));
  const entries = await (await run.replica()).entries(reported);
  const answered = new Set([...roles.encoder, ...roles.fusion].flatMap(({ grades }) => positivesOf(grades)));
  return ({ language, tags = [], grades }) => {
    const answers = positivesOf(grades);
    const spoken = new Set(language ? [language] : answers.flatMap((id) => entries.get(id)?.language ?? []));
    const isKnown = answers.some((id) => answered.has(id));
    return [
      ...[...spoken].map((name) => ({ kind: 'language', name })),
      ...[...new Set(tags)].map((name) => ({ kind: 'tag', name })),
      ...(answers.length && !run.state.data.synthetic
        ? [{ kind: 'answer', name: isKnown ? 'seen in training' : 'new' }]
        : []),
    ] as Pick<Segment, 'kind' | 'name'>[];
  };
}

/** The fair baseline is the old encoder at its best mix, which the live release may never have been given. */
async function bestOldAlpha(run: RunContext, live: Searcher): Promise<number> {
  if (!live.parts.dense || run.state.data.synthetic) return live.spec.alpha;
  const queries = sampleOf(await run.fusionQueries(), QUERIES_FOR_OLD_ALPHA);
  return fitAlpha(await run.curves(live, queries, { from: 0, to: 0 }));
}

/** Takes the method that won on the fusion queries to the gate on dev. The test split is only reported. */
export async function evaluate(run: RunContext): Promise<Partial<RunState>> {
  const { base, baseRelease, candidate, training, fields, data, budgetMinutes } = run.state;
  const roles = await run.roles();
  await run.awaitVectors(candidate.encoder);
  const live = (await run.release(base)).searcher;
  const tuned = (await run.release(candidate)).searcher;
  const { method, selection } = chooseMethod(run.state, tuned);
  const [alpha, segmentsOf] = [await bestOldAlpha(run, live), await segmenter(run, roles)];
  const fuzzy = run.fuzzyMethods(roles.fusion);
  const compared = (searcher: Searcher, served: Method): ReturnType<typeof usualMethods> => [
    ...new Set([...usualMethods(searcher), served, ...(searcher.parts.dense ? fuzzy : [])]),
  ];

  let ranked = 0;
  const advance = (count: number): Promise<void> =>
    run.report((ranked += count) / (2 * (roles.dev.length + roles.test.length)));
  const reportOn = async (queries: RunQuery[]): Promise<SplitReport | undefined> => {
    if (queries.length === 0) return undefined;
    const [bestMix, curves] = [[] as JudgedRanking[], [] as number[][]];
    const oldMethods = compared(live, base.method).filter((name) => name !== 'oracle');
    const before = await rankJudged(live, queries, oldMethods, {
      afterBatch: async ({ queries: batch, retrieval }) => {
        (await retrieval.candidates()).forEach((each, i) =>
          bestMix.push({ ranking: idsOf(rankBlend(convex(each, alpha))), grades: batch[i].grades }),
        );
        await advance(batch.length);
      },
    });
    const after = await rankJudged(tuned, queries, compared(tuned, method), {
      afterBatch: async ({ queries: batch, retrieval }) => {
        if (tuned.parts.dense)
          curves.push(...(await retrieval.candidates()).map((each, i) => alphaCurve(each, batch[i].grades)));
        await advance(batch.length);
      },
    });
    const fair = before.static ? { ...before, static: bestMix } : before;
    return splitReport({ queries, live: before[base.method], before: fair, after, method, curves, segmentsOf });
  };

  const splits = { dev: await reportOn(roles.dev), test: await reportOn(roles.test) };
  const settings = { ...run.settings, budgetMinutes };
  return {
    candidate: { ...candidate, method },
    report: {
      baseRelease,
      method,
      alpha: candidate.alpha,
      settings,
      data,
      training,
      fields,
      selection,
      gate: gate(splits.dev, baseRelease),
      splits,
    },
  };
}
