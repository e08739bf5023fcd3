import { type DataVersion, type DeviceName, isDamage, learnedQueries, type ReleaseSpec } from '@tandem/contracts';
import { tuningRoles } from '@tandem/evaluation';
import { type Collection, indexFingerprint } from '@tandem/store';
import { planRun, type RunPlan } from '../estimate';
import { judgmentsHash } from '../report-data';
import { saveRoles } from '../run-queries';
import type { StepContext } from '../step-context';
import { syntheticQueries } from '../synthetic-queries';

export interface Baseline extends RunPlan {
  /** The release that was live when the run began. The run starts from it, unless it is damaged. */
  liveRelease: number;
  baseRelease: number;
  base: ReleaseSpec;
  data: DataVersion;
  /** The device that `auto` came to. */
  device: DeviceName;
  /** The key of the judged queries as they stood at the start, by role. */
  roles: string;
}

/** A release as it serves, less any method that is damaged, with the queries that it learned from. Throws if it cannot serve. */
async function loaded(step: StepContext, number: number): Promise<{ spec: ReleaseSpec; learned: Set<string> }> {
  const stored = await step.store.releases.spec(step.run.collectionId, number);
  const { methods } = (await (await step.collection(stored)).searcher(stored)).parts;
  const spec: ReleaseSpec = { ...stored, method: methods.served, methods: {} };
  for (const name of methods.available) {
    try {
      await methods.get(name).preload?.();
      spec.methods[name] = stored.methods[name];
    } catch (error) {
      if (!isDamage(error)) throw error;
    }
  }
  return { spec, learned: await learnedQueries(step.store.artifacts, stored) };
}

/** The live release or, if its files are damaged, the last one before it that has the same index and still loads. */
async function startingRelease(
  step: StepContext,
  { id, live, history }: Collection,
): Promise<Awaited<ReturnType<typeof loaded>> & { number: number }> {
  const damage: unknown[] = [];
  const releases = await step.store.releases.list(id);
  const index = indexFingerprint(releases.find(({ number }) => number === live)!.spec);
  const alike = releases.filter(({ spec }) => indexFingerprint(spec) === index).map(({ number }) => number);
  for (const number of new Set([live, ...history.toReversed().filter((each) => alike.includes(each)), alike[0]])) {
    try {
      return { number, ...(await loaded(step, number)) };
    } catch (error) {
      if (!isDamage(error)) throw error;
      damage.push(error);
    }
  }
  throw damage[0];
}

/** Fixes what the run starts from: the release, the queries and their roles, the device and the budget. */
export async function baseline(step: StepContext): Promise<Baseline> {
  const collection = await step.store.collections.get(step.run.collectionId);
  const { id, name, live, seq } = collection;
  const { number: baseRelease, spec: base, learned } = await startingRelease(step, collection);
  const judged = await step.store.judgments.judged(id);
  const options = { ...step.settings, hasEncoder: base.encoder !== null };
  const real = tuningRoles(name, judged, learned, options);
  const { source: synthetic, ...made } = real.encoder.length
    ? { source: undefined }
    : await syntheticQueries(step, base);
  const roles = { ...real, ...made };
  const data: DataVersion = {
    seq,
    judgments: judgmentsHash(judged),
    queries: {
      encoder: roles.encoder.length,
      fusion: roles.fusion.length,
      dev: roles.dev.length,
      test: roles.test.length,
    },
    synthetic,
  };
  const device = (await step.device(base.encoder ? step.settings.device : 'cpu')).name;

  await step.awaitVectors(base);
  const plan = await planRun(step, base, roles);
  await step.note({ device, budgetMinutes: plan.budgetMinutes, data, endsAtMs: Date.now() + plan.estimateMs });
  await step.job.report({ step: 'baseline', fraction: 1, detail: `device ${device}` }, plan.estimateMs);
  return {
    ...plan,
    liveRelease: live,
    baseRelease,
    base,
    device,
    data,
    roles: await saveRoles(step.store.artifacts, roles),
  };
}
