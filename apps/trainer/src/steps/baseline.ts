import { hash } from 'node:crypto';
import { type DataVersion, learnedQueries } from '@tandem/contracts';
import { tuningRoles } from '@tandem/evaluation';
import { planRun } from '../estimate';
import type { RunContext, RunState } from '../run-context';
import { syntheticQueries } from '../synthetic-queries';

/** Fixes what the run starts from: the live release, the queries and their roles, the device and the budget. */
export async function baseline(run: RunContext): Promise<Partial<RunState>> {
  const { artifacts, collections, judgments, releases } = run.store;
  const { id, name, live, seq } = await collections.get(run.record.collectionId);
  const base = (run.state.base = await releases.spec(id, live));
  const judged = await judgments.judged(id);
  const options = { ...run.settings, hasEncoder: base.encoder !== null };
  const real = tuningRoles(name, judged, await learnedQueries(artifacts, base), options);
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
  const device = (await run.device(run.settings.device)).name;

  await run.awaitVectors(base.encoder);
  const { budgetMinutes, estimateMs, documentMs } = await planRun(run, roles);
  await run.note({ device, budgetMinutes, data, endsAtMs: Date.now() + estimateMs });
  await run.job.report({ step: 'baseline', fraction: 1, detail: `device ${device}` }, estimateMs);
  return { baseRelease: live, base, device, budgetMinutes, documentMs, data, roles: await run.saveRoles(roles) };
}
