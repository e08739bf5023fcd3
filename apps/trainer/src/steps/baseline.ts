import { hash } from 'node:crypto';
import { type DataVersion, isDamage, learnedQueries, type ReleaseSpec } from '@tandem/contracts';
import { tuningRoles } from '@tandem/evaluation';
import type { Collection } from '@tandem/store';
import { planRun } from '../estimate';
import type { RunContext, RunState } from '../run-context';
import { syntheticQueries } from '../synthetic-queries';

/** A release, less its QDAP-L if that is damaged, with the queries that it learned from. Throws if it cannot serve. */
async function loaded(run: RunContext, number: number): Promise<{ spec: ReleaseSpec; learned: Set<string> }> {
  const spec = await run.store.releases.spec(run.record.collectionId, number);
  const { qdapL } = (await run.release(spec)).searcher.parts;
  const isWhole = await qdapL?.encoder().then(
    () => true,
    (error: unknown) => (isDamage(error) ? false : Promise.reject(error as Error)),
  );
  return {
    spec: isWhole ? spec : { ...spec, qdapL: undefined },
    learned: await learnedQueries(run.store.artifacts, spec),
  };
}

/** The live release or, if its files are damaged, the last one before it that still loads. */
async function startingRelease(
  run: RunContext,
  { live, history }: Collection,
): Promise<Awaited<ReturnType<typeof loaded>> & { number: number }> {
  const damage: unknown[] = [];
  for (const number of new Set([live, ...history.toReversed(), 1])) {
    try {
      return { number, ...(await loaded(run, number)) };
    } catch (error) {
      if (!isDamage(error)) throw error;
      damage.push(error);
    }
  }
  throw damage[0];
}

/** Fixes what the run starts from: the release, the queries and their roles, the device and the budget. */
export async function baseline(run: RunContext): Promise<Partial<RunState>> {
  const collection = await run.store.collections.get(run.record.collectionId);
  const { id, name, live, seq } = collection;
  const { number: baseRelease, spec: base, learned } = await startingRelease(run, collection);
  run.state.base = base;
  const judged = await run.store.judgments.judged(id);
  const options = { ...run.settings, hasEncoder: base.encoder !== null };
  const real = tuningRoles(name, judged, learned, options);
  const { source: synthetic, ...made } = real.encoder.length ? { source: undefined } : await syntheticQueries(run);
  const roles = { ...real, ...made };
  const data: DataVersion = {
    seq,
    judgments: hash('sha256', JSON.stringify(judged.map((query) => ({ ...query, grades: [...query.grades] })))).slice(
      0,
      16,
    ),
    queries: {
      encoder: roles.encoder.length,
      fusion: roles.fusion.length,
      dev: roles.dev.length,
      test: roles.test.length,
    },
    synthetic,
  };
  const device = (await run.device(base.encoder ? run.settings.device : 'cpu')).name;

  await run.awaitVectors(base.encoder);
  const { budgetMinutes, estimateMs, documentMs } = await planRun(run, roles);
  await run.note({ device, budgetMinutes, data, endsAtMs: Date.now() + estimateMs });
  await run.job.report({ step: 'baseline', fraction: 1, detail: `device ${device}` }, estimateMs);
  return {
    liveRelease: live,
    baseRelease,
    base,
    device,
    budgetMinutes,
    documentMs,
    data,
    roles: await run.saveRoles(roles),
  };
}
