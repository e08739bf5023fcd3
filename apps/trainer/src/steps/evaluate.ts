import { idsOf, type Method, positivesOf, type ReleaseSpec, type Report, type SplitReport } from '@tandem/contracts';
import { gate, type JudgedRanking, type Roles, selectMethod, splitReport, type Trial } from '@tandem/evaluation';
import { convex, fitAlpha, rankBlend } from '@tandem/fusion';
import { sampleOf } from '@tandem/lists';
import { rankJudged, type Replica, type Searcher, staticAlpha, usualMethods } from '@tandem/search';
import { alphaCurves, isWorthScoring } from '@tandem/training';
import { languagesAndTags } from '../report-data';
import { fusionQueries, loadRoles, type RunQuery } from '../run-queries';
import type { StepContext } from '../step-context';
import type { Baseline } from './baseline';
import type { FineTuned } from './fine-tune';
import type { FittedFields } from './fit-fields';
import type { Fitted } from './fit-methods';

const QUERIES_FOR_OLD_ALPHA = 500;

export interface Evaluated {
  candidate: ReleaseSpec;
  report: Report;
}

/** With nothing to choose on, the method stays, if the candidate has it. */
function chooseMethod(
  { base, heldOut, data }: Baseline & Fitted,
  { methods, parts }: Searcher,
): ReturnType<typeof selectMethod> {
  if (data.synthetic) return { method: methods.includes(base.method) ? base.method : 'static', selection: {} };
  return selectMethod(heldOut, parts.dense ? 'static' : 'bm25', methods);
}

async function segmenter(replica: Replica, roles: Roles<RunQuery>, { data }: Baseline): Promise<Trial['segmentsOf']> {
  const segmentsOf = await languagesAndTags(replica, [...roles.dev, ...roles.test]);
  const answered = new Set([...roles.encoder, ...roles.fusion].flatMap(({ grades }) => positivesOf(grades)));
  return (query) => {
    const answers = positivesOf(query.grades);
    if (answers.length === 0 || data.synthetic) return segmentsOf(query);
    const name = answers.some((id) => answered.has(id)) ? 'seen in training' : 'new';
    return [...segmentsOf(query), { kind: 'answer', name }];
  };
}

/** The fair baseline is the old encoder at its best mix, which the live release may never have been given. */
async function bestOldAlpha(
  step: StepContext,
  live: Searcher,
  roles: Roles<RunQuery>,
  { data }: Baseline,
): Promise<number> {
  if (!live.parts.dense || data.synthetic) return staticAlpha(live.spec);
  const queries = sampleOf(fusionQueries(roles), QUERIES_FOR_OLD_ALPHA);
  return fitAlpha(await alphaCurves(live, queries, () => step.report(0)));
}

/** Takes the method that won on the fusion queries to the gate on dev. The test split is only reported. */
export async function evaluate(
  step: StepContext,
  input: Baseline & FineTuned & FittedFields & Fitted,
): Promise<Evaluated> {
  const { base, baseRelease, candidate, training, fields, data, budgetMinutes } = input;
  const roles = await loadRoles(step.store.artifacts, input.roles);
  await step.awaitVectors(candidate);
  const collection = await step.collection(base);
  const [live, tuned] = [await collection.searcher(base), await collection.searcher(candidate)];
  const { method, selection } = chooseMethod(input, tuned);
  const alpha = await bestOldAlpha(step, live, roles, input);
  const segmentsOf = await segmenter(collection.replica, roles, input);
  const compared = (searcher: Searcher, served: Method): ReturnType<typeof usualMethods> => [
    ...new Set([
      ...usualMethods(searcher),
      served,
      ...searcher.methods.filter((name) => isWorthScoring(name, roles.fusion)),
    ]),
  ];

  let ranked = 0;
  const advance = (count: number): Promise<void> =>
    step.report((ranked += count) / (2 * (roles.dev.length + roles.test.length)));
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
      afterBatch: async (batch) => {
        if (tuned.parts.dense) curves.push(...(await batch.alphaCurves()));
        await advance(batch.queries.length);
      },
    });
    const fair = before.static ? { ...before, static: bestMix } : before;
    return splitReport({ queries, live: before[base.method], before: fair, after, method, curves, segmentsOf });
  };

  const splits = { dev: await reportOn(roles.dev), test: await reportOn(roles.test) };
  const settings = { ...step.settings, budgetMinutes };
  return {
    candidate: { ...candidate, method },
    report: {
      baseRelease,
      method,
      alpha: staticAlpha(candidate),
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
